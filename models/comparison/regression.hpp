#pragma once

#include <optional>

#include "models/profile/measure.hpp"
#include "models/statistics/two_samples.hpp"
#include "models/verdict.hpp"

namespace bootfarm {

struct Sample {
  Trials trials;
  Method method = Method::clopper_pearson;
  /// The times of the passed runs, sorted.
  std::vector<double> times_s;
  /// Launches that the guest may have spoiled, and failures past the counted runs.
  uint64_t doubtful = 0;
  /// For each known bug, the runs without it and with it.
  std::vector<Trials> known;
  /// For each of the criteria's measures its values, sorted.
  std::vector<std::vector<double>> measures;
  /// The share of the times that was a wait for a core, if that was measured.
  std::optional<double> cpu_wait;
};

/// Half of its runs or more did not pass, so it needs mending and not more runs.
bool is_plainly_failing(const Sample& sample);

struct Criteria {
  double pass_tolerance = 0.02;
  double time_tolerance = 0.10;
  double confidence = 0.95;
  /// Those that both series have values of.
  std::vector<MeasureTerms> measures;

  /// The growth of this time that is tolerated.
  double allowance_s(double base_s) const;
};

/// One figure in both series.
struct Change {
  /// Which percentile of the times; 0 for the pass rate.
  unsigned percent = 0;
  double base = 0;
  double candidate = 0;
  /// The drop of a rate or the growth of a time, between two one-sided bounds.
  Estimate worse_by;
  double tolerated = 0;
  /// False for a percentile that there are too few runs to bound.
  bool bounded = true;
  /// One-sided, by itself and among all the tests.
  double p = 1;
  double adjusted_p = 1;
  bool regression = false;

  bool is_surely_tolerated() const { return worse_by.high <= tolerated; }
};

/// The median, p95 and p99, without tests. Empty if a sample is.
std::vector<Change> time_changes(const std::vector<double>& base,
                                 const std::vector<double>& candidate, const Criteria& criteria);

/// How often something shows that is no failure by itself: a known bug, or a very slow boot.
struct ShareChange {
  /// A failure here is a run in which it showed.
  Trials base;
  Trials candidate;
  double p = 1;
  double adjusted_p = 1;
  bool regression = false;
  /// It is no proven regression, but has grown too much for an accept.
  bool is_suspect = false;
};

struct Assessment {
  /// Rejects a regression, and accepts when the pass rate and the median are surely tolerated, and
  /// no share is suspect.
  Decision decision = Decision::inconclusive;
  /// None if a series has no run.
  std::optional<Change> pass_rate;
  std::vector<Change> times;
  MannWhitney ranks;
  /// The boots that took longer than `slow_s`, which lies far beyond the base's usual times.
  std::optional<ShareChange> slow_tail;
  double slow_s = 0;
  /// In the order of the samples' own.
  std::vector<ShareChange> known;
  /// The medians, in the order of the criteria's. Without a `better`, `worse_by` is the growth.
  std::vector<Change> measures;
  /// If inconclusive: the runs of each series that would tell, if the figures stay as they are.
  std::optional<uint64_t> runs_to_tell;

  bool has_regression() const;
};

/// A regression is significant, with all tests together held at 1 - confidence, and past tolerance.
Assessment assess(const Sample& base, const Sample& candidate, const Criteria& criteria);

} // namespace bootfarm
