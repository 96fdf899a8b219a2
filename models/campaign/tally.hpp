#pragma once

#include <deque>
#include <map>
#include <set>

#include "models/campaign/decision.hpp"
#include "models/campaign/launch_ledger.hpp"
#include "models/campaign/manifest.hpp"
#include "models/campaign/record.hpp"

namespace bootfarm {

/// Which runs have a verdict, by their places in the shard.
struct Progress {
  /// All up to this one.
  uint64_t prefix = 0;
  std::set<uint64_t> later;
  /// The last that was ever launched, even if its record is lost.
  uint64_t furthest = 0;

  bool has(uint64_t run) const { return run <= prefix || later.contains(run); }
  uint64_t size() const { return prefix + later.size(); }
};

/// Counts a campaign's runs in launch order, whatever order they end in: hangs end last, so the
/// order of completion would flatter the pass rate. Memory follows the runs in flight only.
class Tally {
public:
  /// An unfinished campaign stalls just before a hang, so a sum of several would flatter the pass
  /// rate. With `longest_run`, only the runs launched that long before its last record count.
  Tally(Gate gate, Plan plan, std::optional<Duration> longest_run = {});

  bool has(uint64_t run) const { return progress_.has(plan_.shard.place_of(run)); }
  /// True for the record of a verdict or an error that counts. A run that has a verdict already
  /// is not counted again, and nor is a launch that was cut short, or a repeat too short for one.
  bool add(const JournalEntry& entry);

  const Gate& gate() const { return gate_; }
  Evidence evidence() const;
  /// Every record so far, also past the decision of `--until-decided`.
  const Counts& everything() const { return everything_; }
  const Progress& progress() const { return progress_; }
  /// The number of the last run that the evidence counts.
  uint64_t last_counted() const {
    const uint64_t place = taken_ - held_back_.size();
    return place == 0 ? 0 : plan_.shard.run_at(place);
  }
  /// Whether `--until-decided` has its answer. A later failure may take an accept back.
  bool decided() const { return decided_; }
  bool complete() const;
  /// Launches are in flight, or were when the farm was killed.
  bool has_open_launches() const { return launches_.has_open_launches(); }
  /// How far the campaign's clock has come.
  Duration elapsed() const { return elapsed_; }

private:
  /// The launches of one run.
  struct Attempts {
    Counts counts;
    Duration first_launched{};
  };

  bool take(const RunRecord& record);
  void take(const LaunchRecord& launch);
  void take(const PulseRecord& pulse);
  void take(const StopRecord& stop);
  void take(const Damage& damage);
  Attempts& attempts_at(uint64_t run, Duration launched);
  bool is_old(const Attempts& attempts) const;
  bool is_decided() const;
  uint64_t lost() const { return std::max(lost_, launches_.launches_lost()); }
  uint64_t unfinished() const { return progress_.furthest - progress_.size(); }
  void extend_prefix();
  void count_old_runs();

  Gate gate_;
  Plan plan_;
  Progress progress_;
  std::optional<Duration> longest_run_;
  LaunchLedger launches_;
  /// The runs past the counted ones.
  std::map<uint64_t, Attempts> waiting_;
  /// The end of the prefix.
  std::deque<Attempts> held_back_;
  /// The runs up to this place have left `waiting_`. It is the prefix, up to a decision.
  uint64_t taken_ = 0;
  Counts prefix_;
  Counts counted_;
  Counts everything_;
  bool decided_ = false;
  uint64_t lost_ = 0;
  Duration elapsed_{};
  bool stopped_in_order_ = false;
};

} // namespace bootfarm
