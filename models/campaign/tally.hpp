#pragma once

#include <deque>
#include <map>
#include <set>

#include "models/campaign/decision.hpp"
#include "models/campaign/manifest.hpp"
#include "models/campaign/record.hpp"

namespace bootfarm {

/// Which runs have a verdict, by their places in the shard.
struct Progress {
  /// All up to this one.
  uint64_t prefix = 0;
  std::set<uint64_t> later;
  /// The last that ever had one, even if its record is lost.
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
  /// False for a run that has a verdict already; it is not counted again.
  bool add(const RunRecord& record);
  void add(const StopRecord& stop);

  const Gate& gate() const { return gate_; }
  Evidence evidence() const;
  /// Every record so far, also past the decision of `--until-decided`.
  const Counts& everything() const { return everything_; }
  const Progress& progress() const { return progress_; }
  /// The number of the last run that the evidence counts.
  uint64_t last_counted() const {
    const uint64_t place = decided_at_.value_or(progress_.prefix) - held_back_.size();
    return place == 0 ? 0 : plan_.shard.run_at(place);
  }
  /// Whether `--until-decided` has its answer.
  bool decided() const { return decided_at_.has_value(); }
  bool complete() const;
  /// How far the campaign's clock has come.
  Duration elapsed() const { return elapsed_; }

private:
  /// The attempts at one run.
  struct Attempts {
    Counts counts;
    Duration launched{};
  };

  void extend_prefix();
  void count_old_runs();

  Gate gate_;
  Plan plan_;
  Progress progress_;
  std::optional<Duration> longest_run_;
  std::map<uint64_t, Attempts> waiting_;
  /// The end of the prefix.
  std::deque<Attempts> held_back_;
  Counts prefix_;
  Counts counted_;
  Counts everything_;
  std::optional<uint64_t> decided_at_;
  Duration elapsed_{};
  bool stopped_in_order_ = false;
};

} // namespace bootfarm
