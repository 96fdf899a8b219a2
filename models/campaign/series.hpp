#pragma once

#include <deque>

#include "models/campaign/executions.hpp"
#include "models/campaign/tally.hpp"
#include "models/faults/fault_counts.hpp"

namespace bootfarm {

/// Runs that went wrong in the same way.
struct Group {
  /// A failure's class or a finding's kind.
  std::string_view kind;
  /// Of a failure: the last stage reached.
  std::optional<size_t> stage;
  std::string signature;
  /// From the lowest run.
  std::string excerpt;
  uint64_t example = UINT64_MAX;
  std::vector<uint64_t> runs;
};

/// Groups by signature, up to a limit past which further signatures share a group.
class Groups {
public:
  /// Gives the group's place in `all()`.
  size_t add(uint64_t run, std::string_view kind, std::optional<size_t> stage,
             const std::string& signature, const std::string& excerpt);

  const std::vector<Group>& all() const { return groups_; }
  /// Largest first, each with its runs in order.
  std::vector<Group> ranked() const;

private:
  std::map<std::tuple<std::string_view, std::optional<size_t>, std::string>, size_t> places_;
  std::vector<Group> groups_;
};

/// What reports need of a run, small enough to hold millions.
struct Row {
  uint64_t run = 0;
  uint64_t seed = 0;
  Duration launched{};
  Duration time{};
  /// Negative if no marker was seen.
  Duration observed{};
  uint64_t first_stage_time = 0;
  float load = 0;
  uint32_t group = 0;
  uint16_t stages = 0;
  Verdict verdict{};
  /// Bit i is set if fault i fired.
  uint8_t fired = 0;
  bool counted = false;
  bool set_apart = false;
  /// A timeout at a time when the host was starved or suspended.
  bool host_suspect = false;

  /// Logs without timestamps give no time at all, which is not a time of zero.
  bool is_timed_pass() const { return counted && verdict == Verdict::pass && time > Duration{}; }
};

/// The runs of one experiment, gathered for a report from one campaign or several.
class Series {
public:
  explicit Series(Manifest manifest);

  void add(RunRecord record);
  void add(const StopRecord& stop);
  /// Notes that a part of the journal was unreadable.
  void add_damage(std::string description) { damage_.push_back(std::move(description)); }

  /// The records that follow are another campaign's. Its runs are numbered on from the last.
  void continue_with(const Manifest& manifest);
  bool last_is_complete() const { return tally_.complete(); }
  /// Puts the rows in launch order. Call it once, after the last record.
  void close();

  const Manifest& manifest() const { return manifests_.front(); }
  const std::vector<Manifest>& manifests() const { return manifests_; }
  /// The number of runs before each campaign's first.
  const std::vector<uint64_t>& offsets() const { return offsets_; }
  const Evidence& evidence() const { return evidence_; }
  const Counts& everything() const { return everything_; }
  const std::deque<Row>& rows() const { return rows_; }
  /// The times of the counted runs that passed, in launch order: to ready, or from the stage before
  /// to `stage`.
  std::vector<double> times_s(std::optional<size_t> stage = {}) const;
  /// From launch.
  double stage_time_s(const Row& row, size_t stage) const;

  const Groups& failures() const { return failures_; }
  const Groups& findings() const { return findings_; }
  const Groups& errors() const { return errors_; }
  /// For each known bug, the runs that showed it.
  const std::vector<std::vector<uint64_t>>& known_runs() const { return known_runs_; }
  const std::vector<FaultCounts>& fault_counts() const { return fault_counts_; }
  /// From a fault's firing to the run's failure.
  const std::vector<double>& detection_times_s() const { return detection_times_s_; }
  const std::vector<std::string>& damage() const { return damage_; }

  struct Costs {
    Duration elapsed{};
    Duration farm_cpu{};
    Duration child_cpu{};
  };
  const Costs& costs() const { return costs_; }
  uint64_t inexact_times() const { return inexact_times_; }

private:
  void close_campaign();

  std::vector<Manifest> manifests_;
  std::vector<uint64_t> offsets_{0};
  Tally tally_;
  Executions executions_;
  Evidence evidence_;
  Counts everything_;
  std::deque<Row> rows_;
  size_t closed_rows_ = 0;
  std::deque<float> stage_times_s_;
  Groups failures_;
  Groups findings_;
  Groups errors_;
  std::vector<std::vector<uint64_t>> known_runs_;
  std::vector<FaultCounts> fault_counts_;
  std::vector<double> detection_times_s_;
  std::vector<std::string> damage_;
  Costs costs_;
  uint64_t inexact_times_ = 0;
};

} // namespace bootfarm
