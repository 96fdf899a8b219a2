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
  if (closed || plan.shard.run_at(launched + 1) > plan.runs.value_or(limits::runs) ||
      (time_is_up && !in_gap))
    return std::nullopt;
  return plan.shard.run_at(++launched);
}

std::optional<Ticket> Schedule::next(Duration now) {
  if (!retries_.empty()) {
    const Ticket ticket = retries_.front();
    retries_.pop_front();
    return ticket;
  }
  for (size_t tried = 0; tried < lanes_.size(); ++tried) {
    const size_t lane = turn_++ % lanes_.size();
    if (const auto run = lanes_[lane].next(now))
      return Ticket{lane, *run};
  }
  return std::nullopt;
}

void Schedule::retry(Ticket ticket) {
  ++ticket.attempt;
  if (!is_closed(ticket.lane))
    retries_.push_back(ticket);
}

void Schedule::close(size_t lane) {
  lanes_.at(lane).closed = true;
  std::erase_if(retries_, [&](const Ticket& ticket) { return ticket.lane == lane; });
}

} // namespace bootfarm
