#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace bootfarm {

/// A figure with its two-sided interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

struct Percentile {
  unsigned percent = 0;
  Estimate estimate;
  /// The exact one-sided bound, where the sample is large enough for one.
  std::optional<double> at_most;
};

/// A sample of times in seconds, described with no assumption about its shape.
struct Distribution {
  uint64_t count = 0;
  double min = 0;
  double max = 0;
  Estimate mean;
  /// The median, p95 and p99.
  std::vector<Percentile> percentiles;

  double median() const { return percentiles.front().estimate.value; }
};

/// None for an empty sample. The same sample always gives the same intervals.
std::optional<Distribution> describe(std::vector<double> sample, double confidence);

/// Interpolates between order statistics, as R and NumPy do by default.
double quantile(const std::vector<double>& sorted, double q);

/// The rank, from 1, of the order statistic that bounds the q quantile from above.
std::optional<uint64_t> bounding_rank(uint64_t count, double q, double confidence);

/// The smallest sample that has such a rank.
uint64_t count_to_bound(double q, double confidence);

} // namespace bootfarm
