#include "models/campaign/tally.hpp"

namespace bootfarm {

Tally::Tally(Gate gate, Plan plan)
    : gate_(std::move(gate)), plan_(plan), counted_(gate_), everything_(gate_) {}

bool Tally::add(const RunRecord& record) {
  if (has(record.run))
    return false;
  const uint64_t place = plan_.shard.place_of(record.run);
  elapsed_ = std::max(elapsed_, record.ended);
  everything_.add(gate_, record.outcome, record.is_repeat);
  waiting_.try_emplace(place, gate_).first->second.add(gate_, record.outcome, record.is_repeat);
  if (record.outcome.verdict != Verdict::error) {
    progress_.later.insert(place);
    progress_.furthest = std::max(progress_.furthest, place);
    extend_prefix();
  }
  return true;
}

void Tally::add(const StopRecord& stop) {
  elapsed_ = std::max(elapsed_, stop.at);
  progress_.furthest = std::max(progress_.furthest, stop.furthest);
  stopped_in_order_ = stop.reason == StopReason::finished;
}

void Tally::extend_prefix() {
  while (progress_.later.erase(progress_.prefix + 1) != 0) {
    const auto next = waiting_.extract(++progress_.prefix);
    if (decided_at_)
      continue;
    counted_ += next.mapped();
    if (!plan_.until_decided)
      continue;
    // More runs of a guest that only repeats itself would never decide.
    Counts varied = counted_;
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
  const bool exact = plan_.is_fixed() && complete();
  return {counted_, decided_at_ ? counted_ : everything_,
          exact ? Method::clopper_pearson : Method::anytime, complete()};
}

} // namespace bootfarm
