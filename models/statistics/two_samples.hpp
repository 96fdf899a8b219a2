#pragma once

#include <vector>

#include "models/statistics/distribution.hpp"
#include "models/statistics/pass_rate.hpp"

namespace bootfarm {

// Tests and intervals for two samples. Samples of times are sorted, and not empty.

/// Fisher's exact test, one-sided: the p-value for `right` failing more often.
double fisher_p(Trials left, Trials right);

struct MannWhitney {
  /// The pairs in which `right` is larger. A tie counts half.
  double u = 0;
  /// The effect size: the chance that a value of `right` is larger than one of `left`.
  double superiority = 0.5;
  /// One-sided, for `right` being larger, with the corrections for ties and continuity.
  double p = 1;
};

MannWhitney mann_whitney(const std::vector<double>& left, const std::vector<double>& right);

/// An exact one-sided test for `right` having more than its share of the values that lie above the
/// q quantile of both together.
double tail_p(const std::vector<double>& left, const std::vector<double>& right, double q);

/// The q quantile of `right` less that of `left`, between two one-sided bootstrap bounds.
Estimate quantile_change(const std::vector<double>& left, const std::vector<double>& right,
                         double q, double confidence);

/// Holm's adjustment: of the true hypotheses, any falls below alpha with a chance of at most alpha.
std::vector<double> holm(const std::vector<double>& p_values);

/// The standard score that has this chance above it.
double score_above(double chance);

} // namespace bootfarm
