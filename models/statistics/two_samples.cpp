#include "models/statistics/two_samples.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/math/distributions/hypergeometric.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/special_functions/beta.hpp>

namespace bootfarm {
namespace {

// With fewer values than this in the tail, no split of them could be significant.
constexpr size_t smallest_tail = 10;
// The bootstrap of a change takes every pair of these, one from each sample.
constexpr size_t bootstrap_steps = 200;

/// A resample's quantile lies at a beta-distributed place in the sample, so even steps through that
/// distribution stand for the resamples, with no random draw.
std::vector<double> resampled_quantiles(const std::vector<double>& sorted, double q) {
  const auto count = static_cast<double>(sorted.size());
  const double rank = q * (count - 1) + 1;
  std::vector<double> values(bootstrap_steps);
  for (size_t step = 0; step < values.size(); ++step) {
    const double level = (static_cast<double>(step) + 0.5) / bootstrap_steps;
    const double place = boost::math::ibeta_inv(rank, count + 1 - rank, level) * count;
    values[step] = sorted[std::min(static_cast<size_t>(place), sorted.size() - 1)];
  }
  return values;
}

} // namespace

double fisher_p(Trials left, Trials right) {
  const uint64_t failed = left.failed + right.failed;
  if (right.failed == 0 || left.passed == 0)
    return 1;
  const boost::math::hypergeometric draws(static_cast<unsigned>(failed),
                                          static_cast<unsigned>(right.total()),
                                          static_cast<unsigned>(left.total() + right.total()));
  return cdf(complement(draws, static_cast<unsigned>(right.failed - 1)));
}

MannWhitney mann_whitney(const std::vector<double>& left, const std::vector<double>& right) {
  double wins = 0;
  double ties = 0;
  auto l = left.begin();
  auto r = right.begin();
  while (l != left.end() || r != right.end()) {
    const double value = r == right.end() || (l != left.end() && *l < *r) ? *l : *r;
    const auto differs = [&](double other) { return other != value; };
    const auto l_end = std::find_if(l, left.end(), differs);
    const auto r_end = std::find_if(r, right.end(), differs);
    const auto in_left = static_cast<double>(l_end - l);
    const auto in_right = static_cast<double>(r_end - r);
    const double tied = in_left + in_right;
    wins += in_right * (static_cast<double>(l - left.begin()) + in_left / 2);
    ties += tied * tied * tied - tied;
    l = l_end;
    r = r_end;
  }
  const auto pairs = static_cast<double>(left.size() * right.size());
  const auto total = static_cast<double>(left.size() + right.size());
  const double variance = pairs / 12 * (total + 1 - ties / (total * (total - 1)));
  if (variance <= 0)
    return {wins};
  const double score = (wins - pairs / 2 - 0.5) / std::sqrt(variance);
  return {wins, wins / pairs, cdf(complement(boost::math::normal(), score))};
}

double tail_p(const std::vector<double>& left, const std::vector<double>& right, double q) {
  std::vector<double> both(left.size() + right.size());
  std::ranges::merge(left, right, both.begin());
  const auto wanted = static_cast<size_t>(std::round((1 - q) * static_cast<double>(both.size())));
  const size_t tail = std::min(std::max(wanted, smallest_tail), both.size() / 2);
  const double below = both[both.size() - tail - 1];
  // Values tied at the edge all fall on one side of it: the one that leaves a tail.
  const double edge = below == both.back() ? below : std::nextafter(below, HUGE_VAL);
  const auto split = [&](const std::vector<double>& sample) {
    const auto under =
        static_cast<uint64_t>(std::ranges::lower_bound(sample, edge) - sample.begin());
    return Trials{under, sample.size() - under};
  };
  return fisher_p(split(left), split(right));
}

Estimate quantile_change(const std::vector<double>& left, const std::vector<double>& right,
                         double q, double confidence) {
  const auto befores = resampled_quantiles(left, q);
  std::vector<double> changes;
  changes.reserve(bootstrap_steps * bootstrap_steps);
  for (const double after : resampled_quantiles(right, q))
    for (const double before : befores)
      changes.push_back(after - before);
  std::sort(changes.begin(), changes.end());
  return {quantile(right, q) - quantile(left, q), quantile(changes, 1 - confidence),
          quantile(changes, confidence)};
}

std::vector<double> holm(const std::vector<double>& p_values) {
  std::vector<size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return p_values[i]; });
  std::vector<double> adjusted(order.size());
  double highest = 0;
  for (size_t left = order.size(); const size_t i : order)
    adjusted[i] = highest = std::clamp(p_values[i] * static_cast<double>(left--), highest, 1.0);
  return adjusted;
}

double score_above(double chance) {
  return quantile(complement(boost::math::normal(), std::clamp(chance, 1e-300, 1 - 1e-15)));
}

} // namespace bootfarm
