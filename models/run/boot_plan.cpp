#include "models/run/boot_plan.hpp"

#include <algorithm>
#include <utility>

namespace bootfarm {

bool BootPlan::may_reach(size_t stage) const {
  const Stage& own = profile_->stages[stage];
  return !is_restarting_ && resets_ >= own.fewest_resets && !(is_again_ && own.once) &&
         (is_again_ || stage < profile_->recovery.value_or(SIZE_MAX));
}

void BootPlan::note_reached(size_t stage) {
  // An optional stage that plans no reset is on the way to the one that does.
  if (const Stage& own = profile_->stages[stage]; own.most_resets > 0 || !own.optional)
    resets_ = 0;
}

unsigned BootPlan::most_resets(size_t awaited) const {
  unsigned most = 0;
  for (size_t stage = awaited;
       stage < profile_->stages.size() && stage <= profile_->last_awaited(awaited, is_again_);
       ++stage)
    most = std::max(most, profile_->stages[stage].most_resets);
  return most;
}

bool BootPlan::may_recover(size_t awaited) const {
  return is_again_ && profile_->recovery && awaited >= *profile_->recovery &&
         recoveries_ < profile_->power_cut.value().resets;
}

bool BootPlan::expects_reset(size_t awaited) const {
  return is_restarting_ || most_resets(awaited) > 0;
}

bool BootPlan::owes_restart() const {
  return profile_->recovery ? !is_again_ : restarts_ + 1 < profile_->cycle.boots;
}

std::optional<event::Reset::Plan> BootPlan::count_reset(size_t awaited) {
  if (!is_restarting_ && resets_ < most_resets(awaited)) {
    ++resets_;
    return event::Reset::Plan{};
  }
  if (std::exchange(is_restarting_, false))
    ++restarts_;
  else if (may_recover(awaited))
    ++recoveries_;
  else
    return std::nullopt;
  is_again_ = true;
  resets_ = 0;
  return event::Reset::Plan{profile_->recovery.value_or(0)};
}

} // namespace bootfarm
