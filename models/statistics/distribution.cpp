#include "models/statistics/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/math/distributions/normal.hpp>
#include <boost/math/special_functions/beta.hpp>

#include "models/statistics/random.hpp"
#include "models/statistics/search.hpp"

namespace bootfarm {
namespace {

constexpr size_t resamples = 2000;
// Beyond this the bootstrap of a mean has converged to its normal limit, which costs nothing.
constexpr size_t largest_resampled = 5000;

/// P(Binomial(count, p) >= least)
double binomial_tail(uint64_t least, uint64_t count, double p) {
  return boost::math::ibeta(static_cast<double>(least), static_cast<double>(count - least + 1), p);
}

/// The `level` quantile of a resample's order statistic. Its distribution is binomial, so this is
/// the bootstrap with infinitely many resamples.
double resampled_order_statistic(const std::vector<double>& sorted, uint64_t rank, double level) {
  const uint64_t count = sorted.size();
  const uint64_t found = first_where(1, count - 1, [&](uint64_t candidate) {
    const double share = static_cast<double>(candidate) / static_cast<double>(count);
    return binomial_tail(rank, count, share) >= level;
  });
  return sorted[found - 1];
}

Percentile percentile(const std::vector<double>& sorted, unsigned percent, double confidence) {
  const double q = percent / 100.0;
  const double position = q * static_cast<double>(sorted.size() - 1) + 1;
  const double tail = (1 - confidence) / 2;
  Percentile result{.percent = percent};
  result.estimate = {
      quantile(sorted, q),
      resampled_order_statistic(sorted, static_cast<uint64_t>(std::floor(position)), tail),
      resampled_order_statistic(sorted, static_cast<uint64_t>(std::ceil(position)), 1 - tail)};
  if (const auto rank = bounding_rank(sorted.size(), q, confidence))
    result.at_most = sorted[*rank - 1];
  return result;
}

Estimate mean(const std::vector<double>& sample, double confidence) {
  const auto count = static_cast<double>(sample.size());
  const double value = std::accumulate(sample.begin(), sample.end(), 0.0) / count;
  const double tail = (1 - confidence) / 2;
  if (sample.size() > largest_resampled) {
    double squares = 0;
    for (const double x : sample)
      squares += (x - value) * (x - value);
    const double margin =
        boost::math::quantile(boost::math::normal(), 1 - tail) * std::sqrt(squares) / count;
    return {value, value - margin, value + margin};
  }
  Random random(sample.size());
  std::vector<double> means(resamples);
  for (double& resampled : means) {
    for (size_t draw = 0; draw < sample.size(); ++draw)
      resampled += sample[random.below(sample.size())];
    resampled /= count;
  }
  std::sort(means.begin(), means.end());
  return {value, quantile(means, tail), quantile(means, 1 - tail)};
}

} // namespace

double quantile(const std::vector<double>& sorted, double q) {
  const double position = q * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  const size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], position - static_cast<double>(below));
}

std::optional<uint64_t> bounding_rank(uint64_t count, double q, double confidence) {
  const uint64_t rank = first_where(1, count, [&](uint64_t candidate) {
    return binomial_tail(candidate, count, q) <= 1 - confidence;
  });
  return rank <= count ? std::optional(rank) : std::nullopt;
}

uint64_t count_to_bound(double q, double confidence) {
  return static_cast<uint64_t>(std::ceil(std::log(1 - confidence) / std::log(q)));
}

std::optional<Distribution> describe(std::vector<double> sample, double confidence) {
  if (sample.empty())
    return std::nullopt;
  std::sort(sample.begin(), sample.end());
  Distribution result{sample.size(), sample.front(), sample.back(), mean(sample, confidence), {}};
  for (const unsigned percent : {50U, 95U, 99U})
    result.percentiles.push_back(percentile(sample, percent, confidence));
  return result;
}

} // namespace bootfarm
