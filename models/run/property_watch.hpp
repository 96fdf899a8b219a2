#pragma once

#include "models/profile/profile.hpp"
#include "models/run/event.hpp"
#include "models/run/outcome.hpp"
#include "models/temporal/checker.hpp"

namespace bootfarm {

/// Gives a run's event to its checker, if it means anything there.
void feed_checker(Checker& checker, const Profile& profile, const Event& event);

/// The temporal properties of one run, as its readiness machine sees them.
class PropertyWatch {
public:
  struct Failure {
    event::Failure what;
    uint64_t line = 0;
  };

  /// `profile` has a specification, and must outlive the watch.
  explicit PropertyWatch(const Profile& profile)
      : profile_(&profile), checker_(*profile.specification) {}

  void apply(const Event& event) { feed_checker(checker_, *profile_, event); }
  Checker& checker() { return checker_; }
  const Checker& checker() const { return checker_; }

  /// The first violation since the last call, or else a gap in a trace that has not ended.
  std::optional<Failure> take_failure();
  /// The trace ends here. What the guest says later can still violate a property.
  void finish(bool run_has_times);
  /// Once the checker has finished, of a property that lacked its times.
  std::optional<std::string> why_unjudged() const;
  /// At the verdict. A run that was cut short tells only of the properties that it violated.
  void note_results(Outcome& outcome) const;
  /// Adds the commands that have been answered, or with `is_last` all.
  void note_steering(Outcome& outcome, bool is_last);

private:
  const Profile* profile_;
  Checker checker_;
  /// Empty until the trace has ended.
  std::vector<Standing> at_finish_;
  /// The trace has ended without a gap.
  bool is_whole_ = false;
  std::string steering_log_;
};

} // namespace bootfarm
