#pragma once

#include "models/run/readiness.hpp"
#include "models/run/steering.hpp"

namespace bootfarm {

/// Watches a live run: judges it, and keeps it going after a failure for as long as it can still
/// explain itself.
class Watch {
public:
  explicit Watch(const Profile& profile) : profile_(&profile), readiness_(profile) {}

  Steering apply(const Parsed& parsed);

  const Readiness& readiness() const { return readiness_; }

private:
  enum class Phase : uint8_t { judging, steering, grace, draining, wrapping_up, over };

  void move_on(Steering& steering);
  void take(const Event& event, Steering& steering);
  bool may_wrap_up() const;
  bool has_checks_left() const;
  void end_run(Steering& steering);
  void drain(Duration from);
  std::optional<Duration> phase_end() const;

  const Profile* profile_;
  Readiness readiness_;
  Phase phase_ = Phase::judging;
  Duration phase_start_{};
  Duration now_{};
  Duration last_output_{};
  /// How far the boot has come, also after the verdict.
  size_t steps_done_ = 0;
  /// The first boot has reached its last stage, where a run's time ends.
  bool is_timed_ = false;
  /// The parser would end a boot that has failed, whose shell is still needed.
  bool holds_keys_ = false;
};

/// How long a run takes on the host's clock if it uses up every wait.
Duration longest_run(const Profile& profile);

} // namespace bootfarm
