#pragma once

#include "models/profile/profile.hpp"
#include "models/run/event.hpp"

namespace bootfarm {

/// Counts a run's resets against what its profile plans: for a stage, for a cycle, or for the
/// recovery from a power cut.
class BootPlan {
public:
  /// `profile` must outlive the plan.
  explicit BootPlan(const Profile& profile)
      : profile_(&profile), is_again_(profile.recovery == 0U) {}

  /// The boot leaves out the stages that are marked `once`.
  bool is_again() const { return is_again_; }
  /// Whether a marker of this stage would count now.
  bool may_reach(size_t stage) const;
  void note_reached(size_t stage);
  /// Whether boots may come and go while this stage is awaited.
  bool expects_reset(size_t awaited) const;
  /// The farm has yet to end this boot, for a cycle's next or for a power cut.
  bool owes_restart() const;
  void begin_restart() { is_restarting_ = true; }
  bool is_restarting() const { return is_restarting_; }
  /// None if nothing plans this reset.
  std::optional<event::Reset::Plan> count_reset(size_t awaited);

private:
  unsigned most_resets(size_t awaited) const;
  bool may_recover(size_t awaited) const;

  const Profile* profile_;
  bool is_again_;
  bool is_restarting_ = false;
  unsigned restarts_ = 0;
  unsigned recoveries_ = 0;
  /// Since the last stage.
  unsigned resets_ = 0;
};

} // namespace bootfarm
