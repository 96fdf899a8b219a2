#include "models/campaign/tally.hpp"

namespace bootfarm {

Tally::Tally(Gate gate, Plan plan, std::optional<Duration> longest_run)
    : gate_(std::move(gate)),
      plan_(plan),
      longest_run_(longest_run),
      prefix_(gate_),
      counted_(gate_),
      everything_(gate_) {}

bool Tally::add(const RunRecord& record) {
  if (has(record.run))
    return false;
  const uint64_t place = plan_.shard.place_of(record.run);
  elapsed_ = std::max(elapsed_, record.ended);
  everything_.add(gate_, record.outcome, record.is_repeat);
  Attempts& attempts = waiting_.try_emplace(place, Attempts{Counts(gate_)}).first->second;
  attempts.counts.add(gate_, record.outcome, record.is_repeat);
  attempts.launched = record.launched;
  // Deadlines on the guest's clock put no firm limit on the host's.
  if (longest_run_)
    longest_run_ = std::max(*longest_run_, record.ended - record.launched);
  if (record.outcome.verdict != Verdict::error) {
    progress_.later.insert(place);
    progress_.furthest = std::max(progress_.furthest, place);
    extend_prefix();
  }
  count_old_runs();
  return true;
}

void Tally::add(const StopRecord& stop) {
  elapsed_ = std::max(elapsed_, stop.at);
  progress_.furthest = std::max(progress_.furthest, stop.furthest);
  stopped_in_order_ = stop.reason == StopReason::finished;
  count_old_runs();
}

void Tally::count_old_runs() {
  while (!held_back_.empty() &&
         (!longest_run_ || complete() || held_back_.front().launched + *longest_run_ <= elapsed_)) {
    counted_ += held_back_.front().counts;
    held_back_.pop_front();
  }
}

void Tally::extend_prefix() {
  while (progress_.later.erase(progress_.prefix + 1) != 0) {
    auto next = waiting_.extract(++progress_.prefix);
    if (decided_at_)
      continue;
    prefix_ += next.mapped().counts;
    held_back_.push_back(std::move(next.mapped()));
    if (!plan_.until_decided)
      continue;
    // More runs of a guest that only repeats itself would never decide.
    Counts varied = prefix_;
    varied.repeats = 0;
    if (decide(gate_, {varied, varied}) != Decision::inconclusive)
      decided_at_ = progress_.prefix;
  }
}

bool Tally::complete() const {
  return decided_at_ || progress_.prefix == plan_.own_runs() ||
         (plan_.duration && stopped_in_order_ && progress_.prefix >= progress_.furthest);
}

Evidence Tally::evidence() const {
  const bool exact = plan_.is_fixed() && plan_.shard.count == 1 && complete();
  return {counted_, decided_at_ ? counted_ : everything_,
          exact ? Method::clopper_pearson : Method::anytime, complete()};
}

} // namespace bootfarm
