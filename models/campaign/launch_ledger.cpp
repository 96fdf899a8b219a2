#include "models/campaign/launch_ledger.hpp"

#include "models/statistics/random.hpp"

namespace bootfarm {

void LaunchLedger::add(const LaunchRecord& launch) {
  // The entry that closed the farm before is lost.
  if (const auto earlier = open_.extract(launch.run))
    cut_by_kill(earlier.mapped());
  open_[launch.run] = {launch};
  add(PulseRecord{launch.at, launch.next_entry});
}

void LaunchLedger::add(const PulseRecord& pulse) {
  last_entry_ = pulse.at;
  next_entry_ = pulse.next_entry;
}

LaunchLedger::Standing LaunchLedger::add(const RunRecord& record) {
  last_entry_ = std::max(last_entry_, record.ended);
  const auto open = open_.extract(record.run);
  const Outcome& outcome = record.outcome;
  // Like a stop, a fault of the host meets a long launch more often than a short one.
  const bool by_host = outcome.verdict == Verdict::error &&
                       outcome.error_cause == ErrorCause::host && outcome.time > Duration{};
  if ((outcome.is_cut() || by_host) && !(open && open.mapped().launch.is_repeatable)) {
    const Duration age = outcome.error_cause == ErrorCause::stopped ? record.lasted : outcome.time;
    cut(record.run, age, age, false);
  }
  const auto owed = cuts_.find(record.run);
  if (owed == cuts_.end() || outcome.verdict == Verdict::error)
    return Standing::counts;
  Cut& earlier = owed->second;
  // Drawn anew for each repeat, which weighs each possible age by how likely a launch reaches it.
  const double share = Random(run_seed(record.seed, ++earlier.repeats)).uniform();
  const Duration age =
      earlier.least_age + from_seconds(share * to_seconds(earlier.most_age - earlier.least_age));
  const Duration lasted = earlier.by_kill_only ? record.ended - record.launched : record.lasted;
  const bool is_fair = outcome.verdict == Verdict::fail || lasted >= age;
  if (!is_fair && earlier.repeats < limits::repeats_of_cut)
    return Standing::too_short;
  cuts_.erase(owed);
  return is_fair ? Standing::counts : Standing::counts_with_doubt;
}

void LaunchLedger::close() {
  for (const auto& [run, open] : open_)
    cut_by_kill(open);
  open_.clear();
}

void LaunchLedger::note_damage() {
  for (auto& [run, open] : open_)
    open.may_be_lost = true;
}

void LaunchLedger::cut_by_kill(const Open& open) {
  // Its verdict may have been in the damage, and then later entries say nothing of its age.
  if (open.may_be_lost)
    ++launches_lost_;
  else if (!open.launch.is_repeatable)
    cut(open.launch.run, last_entry_ - open.launch.at,
        std::max(last_entry_, next_entry_) - open.launch.at, true);
}

void LaunchLedger::cut(uint64_t run, Duration least_age, Duration most_age, bool by_kill) {
  ++launches_cut_;
  Cut& owed = cuts_[run];
  // A repeat that was cut later than the first stands in for it, and has its own tries.
  if (least_age >= owed.most_age)
    owed = {least_age, most_age, by_kill};
  else
    owed = {std::max(owed.least_age, least_age), std::max(owed.most_age, most_age),
            owed.by_kill_only && by_kill, owed.repeats};
}

} // namespace bootfarm
