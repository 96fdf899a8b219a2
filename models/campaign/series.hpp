#pragma once

#include <cmath>
#include <deque>

#include "models/campaign/executions.hpp"
#include "models/campaign/figure.hpp"
#include "models/campaign/merge.hpp"
#include "models/campaign/totals.hpp"

namespace bootfarm {

/// Runs that went wrong in the same way.
struct Group {
  /// A failure's class or a finding's kind.
  std::string_view kind;
  /// The last stage that a failed run reached.
  std::optional<size_t> stage;
  std::string signature;
  /// From the lowest run.
  std::string excerpt;
  uint64_t example = UINT64_MAX;
  std::vector<uint64_t> runs;
  /// The earliest boot in which one of its runs failed.
  uint64_t boot = UINT64_MAX;
  /// From the lowest run that has any.
  std::vector<CollectedFile> collected;
  uint64_t collected_from = UINT64_MAX;
  /// Its runs by board.
  std::map<std::string, uint64_t> boards;
};

/// Groups by signature, up to a limit past which further signatures share a group.
class Groups {
public:
  /// Gives the group's place in `all()`.
  size_t add(uint64_t run, std::string_view kind, std::optional<size_t> stage,
             const std::string& signature, const std::string& excerpt);

  /// The same for a failed run.
  size_t add(uint64_t run, const RunRecord& record);

  const std::vector<Group>& all() const { return groups_; }
  /// Largest first, each with its runs in order.
  std::vector<Group> ranked() const;

private:
  std::map<std::tuple<std::string_view, std::optional<size_t>, std::string>, size_t> places_;
  std::vector<Group> groups_;
};

/// How often a time has its run's share of waiting for a core taken off. A run that lacks that
/// figure takes the series'. A busy host also holds up the farm and cools the caches, so its whole
/// cost lies between once and twice the share.
enum class LessWait { no, once, twice };

/// What reports need of a run, small enough to hold millions.
struct Row {
  uint64_t run = 0;
  uint64_t seed = 0;
  Duration launched{};
  Duration time{};
  /// To the last stage. In a folder of format 1, `time` includes the checks.
  Duration ready{};
  /// Negative if no marker was seen.
  Duration observed{};
  uint64_t first_stage_time = 0;
  float load = 0;
  /// The share of `ready` that a passed run waited for a core. 0 if that was not measured.
  float cpu_wait = 0;
  uint32_t group = 0;
  /// How many rows were read before it.
  uint32_t place = 0;
  /// The place of its folder among the merged ones.
  uint16_t part = 0;
  uint16_t stages = 0;
  /// For the series's `board_of`.
  uint16_t board = 0;
  uint32_t boot = 1;
  Verdict verdict{};
  /// Bit i is set if fault i fired.
  uint8_t fired = 0;
  bool counted = false;
  bool set_apart = false;
  /// A timeout at a time when the host was starved or suspended.
  bool host_suspect = false;
  /// False if the time is only a bound, which is no time.
  bool is_timed = false;

  bool is_timed_pass() const { return counted && verdict == Verdict::pass && is_timed; }
};

/// The runs of one experiment, gathered for a report from one campaign or several.
class Series {
public:
  /// The records of the first part come first. The shards of a campaign have to stand together.
  Series(std::vector<Manifest> parts, Scope scope);

  void add(JournalEntry entry);
  /// Says where a part of the journal was unreadable.
  void describe_damage(std::string description) { damage_.push_back(std::move(description)); }
  /// Call it after each part's last record. Another campaign's runs are numbered on from the last.
  void close_part();

  const Manifest& manifest() const { return manifests_.front(); }
  const std::vector<Manifest>& manifests() const { return manifests_; }
  /// The part that holds a run, and the run's number there.
  std::pair<size_t, uint64_t> locate(uint64_t run) const;
  const Merge& merge() const { return merge_; }
  const Evidence& evidence() const { return evidence_; }
  const Counts& everything() const { return merge_.everything(); }
  const std::deque<Row>& rows() const { return rows_; }
  /// The times of the counted runs that passed, in launch order: to ready, or from the stage before
  /// to `stage`.
  std::vector<double> times_s(std::optional<size_t> stage = {}) const;
  /// From launch. NaN if the console does not tell.
  double stage_time_s(const Row& row, size_t stage) const;
  /// NaN if the run gives none: a time takes a counted pass, and a measure a run that became ready.
  double value_of(const Row& row, Figure::Kind kind, size_t place) const;
  /// Those of the counted runs, in launch order.
  std::vector<double> values_of(const Figure& figure, LessWait less = LessWait::no) const;
  /// The share of the times to ready that was a wait for a core, where that was measured.
  std::optional<double> cpu_wait() const;

  const std::string& board_of(const Row& row) const { return boards_.at(row.board); }
  const Groups& failures() const { return failures_; }
  const Groups& findings() const { return findings_; }
  const Groups& errors() const { return errors_; }
  /// For each known bug, the runs that showed it.
  const std::vector<std::vector<uint64_t>>& known_runs() const { return known_runs_; }
  const Totals& totals() const { return totals_; }
  /// From a fault's firing to the run's failure.
  const std::vector<double>& detection_times_s() const { return detection_times_s_; }
  /// For each property, why a run did not exercise it, if one did not.
  const std::vector<std::string>& idle_reasons() const { return idle_reasons_; }
  const std::vector<double>& steering_delays_s() const { return steering_delays_s_; }
  const std::vector<std::string>& damage() const { return damage_; }

  struct Costs {
    Duration elapsed{};
    Duration farm_cpu{};
  };
  const Costs& costs() const { return costs_; }
  uint64_t inexact_times() const { return inexact_times_; }

private:
  void describe(const RunRecord& record);

  std::vector<Manifest> manifests_;
  /// For each part so far, the number of runs before its campaign's first.
  std::vector<uint64_t> offsets_{0};
  uint64_t last_run_ = 0;
  Tally tally_;
  Executions executions_;
  Merge merge_;
  Evidence evidence_;
  std::deque<Row> rows_;
  size_t closed_rows_ = 0;
  static constexpr float skipped_stage = -INFINITY;
  std::deque<float> stage_times_s_;
  /// For each row in turn, one for each measure.
  std::deque<double> measures_;
  /// The time of the campaign that is being read, since its shards ran side by side.
  Duration longest_shard_{};
  std::vector<std::string> boards_{""};
  Groups failures_;
  Groups findings_;
  Groups errors_;
  std::vector<std::vector<uint64_t>> known_runs_;
  Totals totals_;
  std::vector<std::string> idle_reasons_;
  std::vector<double> detection_times_s_;
  std::vector<double> steering_delays_s_;
  std::vector<std::string> damage_;
  Costs costs_;
  uint64_t inexact_times_ = 0;
};

} // namespace bootfarm
