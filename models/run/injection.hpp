#pragma once

#include "models/profile/profile.hpp"
#include "models/run/event.hpp"
#include "models/run/outcome.hpp"
#include "models/run/steering.hpp"

namespace bootfarm {

/// Why a fault of init's did not fire, when that shows that the profile would miss it.
constexpr std::string_view ready_before_init = "the profile was content before init had started";

/// Fires one run's faults as its events come, and gathers the proof that they took effect.
class Injection {
public:
  /// `profile` must outlive this.
  Injection(const Profile& profile, const std::vector<Fault>& faults);

  Steering apply(const Events& events);

  bool ended() const { return ended_; }
  std::vector<FaultResult> results() const;

private:
  struct PendingFault {
    Fault fault;
    FaultAction action;
    FaultResult result;
    /// When to act next.
    std::optional<Duration> due;
  };

  void finish(const event::End& end);
  void reach(size_t step, Duration at);
  void prove(std::string_view what, Duration at);
  void fire(PendingFault& pending, Steering& steering) const;
  bool is_over(Duration at) const;

  const Profile* profile_;
  std::vector<PendingFault> pending_;
  size_t awaited_step_ = 0;
  Duration step_start_{};
  Duration now_{};
  bool ended_ = false;
};

/// A fault that fired after the run had failed did not cause that.
void discount_late_faults(const Outcome& outcome, std::vector<FaultResult>& results);

} // namespace bootfarm
