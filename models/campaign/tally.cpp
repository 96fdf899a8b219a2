#include "models/campaign/tally.hpp"

namespace bootfarm {

Tally::Tally(Gate gate, Plan plan, std::optional<Duration> longest_run)
    : gate_(std::move(gate)),
      plan_(plan),
      longest_run_(longest_run),
      prefix_(gate_),
      counted_(gate_),
      everything_(gate_) {}

bool Tally::add(const JournalEntry& entry) {
  bool counts = false;
  std::visit(
      [&]<class Entry>(const Entry& record) {
        if constexpr (std::is_same_v<Entry, RunRecord>)
          counts = take(record);
        else
          take(record);
      },
      entry);
  if (counts || std::holds_alternative<Damage>(entry))
    extend_prefix();
  count_old_runs();
  return counts;
}

Tally::Attempts& Tally::attempts_at(uint64_t run, Duration launched) {
  const uint64_t place = plan_.shard.place_of(run);
  progress_.furthest = std::max(progress_.furthest, place);
  return waiting_.try_emplace(place, Attempts{Counts(gate_), launched}).first->second;
}

bool Tally::take(const RunRecord& record) {
  if (has(record.run))
    return false;
  elapsed_ = std::max(elapsed_, record.ended);
  // Deadlines on the guest's clock put no firm limit on the host's.
  if (longest_run_)
    longest_run_ = std::max(*longest_run_, record.ended - record.launched);
  Attempts& attempts = attempts_at(record.run, record.launched);
  const auto standing = launches_.add(record);
  if (standing == LaunchLedger::Standing::too_short || record.outcome.is_cut())
    return false;
  for (Counts* counts : {&attempts.counts, &everything_}) {
    counts->add(gate_, record);
    counts->doubts += standing == LaunchLedger::Standing::counts_with_doubt ? 1 : 0;
  }
  if (record.outcome.verdict != Verdict::error)
    progress_.later.insert(plan_.shard.place_of(record.run));
  return true;
}

void Tally::take(const LaunchRecord& launch) {
  if (has(launch.run))
    return;
  elapsed_ = std::max(elapsed_, launch.at);
  stopped_in_order_ = false;
  attempts_at(launch.run, launch.at);
  launches_.add(launch);
}

void Tally::take(const PulseRecord& pulse) {
  elapsed_ = std::max(elapsed_, pulse.at);
  launches_.add(pulse);
}

void Tally::take(const StopRecord& stop) {
  launches_.close();
  elapsed_ = std::max(elapsed_, stop.at);
  progress_.furthest = std::max(progress_.furthest, stop.furthest);
  stopped_in_order_ = stop.reason == StopReason::finished;
}

void Tally::take(const Damage& damage) {
  lost_ += damage.verdicts;
  launches_.note_damage();
}

bool Tally::is_old(const Attempts& attempts) const {
  return !longest_run_ || attempts.first_launched + *longest_run_ <= elapsed_;
}

void Tally::count_old_runs() {
  while (!held_back_.empty() && (complete() || is_old(held_back_.front()))) {
    counted_ += held_back_.front().counts;
    held_back_.pop_front();
  }
}

bool Tally::is_decided() const {
  if (!plan_.until_decided || taken_ == 0)
    return false;
  // More runs would never mend a guest that repeats itself, or a property that is out of reach.
  Counts prefix = prefix_;
  prefix.repeats = 0;
  std::ranges::fill(prefix.exercised, 1);
  const Decision decision = decide(gate_, {prefix, prefix});
  if (decision != Decision::accept)
    return decision == Decision::reject;
  Evidence all{prefix, everything_, Method::anytime, true, lost(), unfinished()};
  all.seen.exercised = prefix.exercised;
  // A doubt that no pass can outweigh ends the series too.
  return decide(gate_, all) != Decision::inconclusive || is_hopeless(gate_, all);
}

void Tally::extend_prefix() {
  while (progress_.later.erase(progress_.prefix + 1) != 0)
    ++progress_.prefix;
  decided_ = decided_ && is_decided();
  while (!decided_ && taken_ < progress_.prefix) {
    auto next = waiting_.extract(++taken_);
    prefix_ += next.mapped().counts;
    held_back_.push_back(std::move(next.mapped()));
    decided_ = is_decided();
  }
}

bool Tally::complete() const {
  return decided_ || progress_.prefix == plan_.own_runs() ||
         (plan_.duration && stopped_in_order_ && progress_.prefix >= progress_.furthest);
}

Evidence Tally::evidence() const {
  const bool exact = plan_.is_fixed() && plan_.shard.count == 1 && complete();
  Evidence evidence{counted_,
                    everything_,
                    exact ? Method::clopper_pearson : Method::anytime,
                    complete(),
                    lost(),
                    unfinished(),
                    launches_.launches_cut()};
  // A part of a merge that is stuck on a cut launch has stalled just before a likely hang.
  if (longest_run_ && !complete() && waiting_.contains(taken_ + 1) &&
      is_old(waiting_.at(taken_ + 1)))
    ++evidence.seen.doubts;
  return evidence;
}

} // namespace bootfarm
