#pragma once

#include "models/run/readiness.hpp"

namespace bootfarm {

/// Says when the farm ends a boot: once one of a cycle has been listened to, or at the moment that
/// was drawn for a power cut.
class RestartTimer {
public:
  RestartTimer(const Profile& profile, std::optional<Duration> cut_after)
      : profile_(&profile), cut_after_(cut_after) {}

  /// Call these for as long as a restart is owed. Only the first call of each counts.
  void note_stage(size_t awaited, Duration now) {
    if (cut_after_ && !cut_at_ && awaited >= profile_->power_cut.value().from)
      cut_at_ = now + *cut_after_;
  }
  void note_done(Duration now) { done_at_ = done_at_.value_or(now); }

  bool is_done() const { return done_at_.has_value(); }
  void stop() { cut_at_ = done_at_ = std::nullopt; }

  std::optional<Duration> due(Duration last_output) const {
    if (!done_at_)
      return cut_at_;
    const auto settle = profile_->console.settle;
    const Duration listened =
        settle ? *done_at_ + *settle
               : std::min(std::max(last_output, *done_at_) + Readiness::quiet_after_ready,
                          *done_at_ + Readiness::longest_listening);
    return std::min(listened, cut_at_.value_or(listened));
  }

private:
  const Profile* profile_;
  std::optional<Duration> cut_after_;
  std::optional<Duration> cut_at_;
  std::optional<Duration> done_at_;
};

} // namespace bootfarm
