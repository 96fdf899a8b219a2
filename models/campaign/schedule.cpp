#include "models/campaign/schedule.hpp"

namespace bootfarm {

void Schedule::add_lane(const Plan& plan, Progress done, Duration elapsed) {
  const uint64_t launched = done.prefix;
  lanes_.push_back({plan, std::move(done), elapsed, launched});
}

std::optional<uint64_t> Schedule::Lane::next(Duration now) {
  while (done.has(launched + 1))
    ++launched;
  // A gap is filled even when the time is up, or the runs behind it could never be counted.
  const bool in_gap = launched < done.furthest;
  const bool time_is_up = plan.duration && elapsed + now >= *plan.duration;
  if (plan.shard.run_at(launched + 1) > plan.runs.value_or(limits::runs) || (time_is_up && !in_gap))
    return std::nullopt;
  return plan.shard.run_at(++launched);
}

std::optional<Ticket> Schedule::next(Duration now) {
  const auto retry =
      std::ranges::find_if(retries_, [&](const Ticket& ticket) { return !is_closed(ticket.lane); });
  if (retry != retries_.end()) {
    const Ticket ticket = *retry;
    retries_.erase(retry);
    return ticket;
  }
  for (size_t tried = 0; tried < lanes_.size(); ++tried) {
    const size_t lane = turn_++ % lanes_.size();
    if (const auto run = is_closed(lane) ? std::nullopt : lanes_[lane].next(now))
      return Ticket{lane, *run};
  }
  return std::nullopt;
}

} // namespace bootfarm
