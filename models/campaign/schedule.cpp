#include "models/campaign/schedule.hpp"

namespace bootfarm {

void Schedule::add_campaign(const Plan& plan, Progress done, Duration elapsed) {
  const uint64_t launched = done.prefix;
  campaigns_.push_back({plan, std::move(done), elapsed, launched});
}

std::optional<uint64_t> Schedule::Cursor::next(Duration now) {
  while (done.has(launched + 1))
    ++launched;
  // A gap is filled even when the time is up, or the runs behind it could never be counted.
  const bool in_gap = launched < done.furthest;
  const bool time_is_up = plan.duration && elapsed + now >= *plan.duration;
  if (plan.shard.run_at(launched + 1) > plan.runs.value_or(limits::runs) || (time_is_up && !in_gap))
    return std::nullopt;
  return plan.shard.run_at(++launched);
}

std::optional<RunAttempt> Schedule::next(Duration now,
                                         const std::function<bool(size_t)>& can_start) {
  const auto is_open = [&](size_t campaign) {
    return !is_closed(campaign) && (!can_start || can_start(campaign));
  };
  const auto retry = std::ranges::find_if(
      retries_, [&](const RunAttempt& attempt) { return is_open(attempt.campaign); });
  if (retry != retries_.end()) {
    const RunAttempt attempt = *retry;
    retries_.erase(retry);
    return attempt;
  }
  for (size_t tried = 0; tried < campaigns_.size(); ++tried) {
    const size_t campaign = turn_++ % campaigns_.size();
    if (const auto run = is_open(campaign) ? campaigns_[campaign].next(now) : std::nullopt)
      return RunAttempt{campaign, *run};
  }
  return std::nullopt;
}

} // namespace bootfarm
