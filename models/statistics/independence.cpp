#include "models/statistics/independence.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/special_functions/gamma.hpp>

#include "models/statistics/distribution.hpp"
#include "models/statistics/two_samples.hpp"

namespace bootfarm {
namespace {

constexpr double level = 0.001;

/// Kuiper's test against an even spread: finds one bad stretch, wherever it lies.
bool has_bad_stretch(const std::vector<size_t>& places, size_t runs) {
  const auto count = static_cast<double>(places.size());
  double above = 0;
  double below = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    const double share = (static_cast<double>(places[i]) + 0.5) / static_cast<double>(runs);
    above = std::max(above, static_cast<double>(i + 1) / count - share);
    below = std::max(below, share - static_cast<double>(i) / count);
  }
  const double scaled = (std::sqrt(count) + 0.155 + 0.24 / std::sqrt(count)) * (above + below);
  const double square = scaled * scaled;
  return scaled > 1 && 2 * (4 * square - 1) * std::exp(-2 * square) < level;
}

/// Too many neighbours, by the Poisson tail: finds many short bursts.
bool has_bursts(const std::vector<size_t>& places, size_t runs) {
  double neighbours = 0;
  for (size_t i = 1; i < places.size(); ++i)
    neighbours += places[i] == places[i - 1] + 1 ? 1 : 0;
  const auto count = static_cast<double>(places.size());
  const double expected = count * (count - 1) / static_cast<double>(runs);
  return neighbours > 1 && boost::math::gamma_p(neighbours, expected) < level;
}

} // namespace

bool failures_bunch(const std::vector<bool>& failed) {
  const auto failures = static_cast<size_t>(std::count(failed.begin(), failed.end(), true));
  const bool rarer = failures * 2 <= failed.size();
  std::vector<size_t> places;
  for (size_t i = 0; i < failed.size(); ++i)
    if (failed[i] == rarer)
      places.push_back(i);
  return places.size() >= 3 &&
         (has_bad_stretch(places, failed.size()) || has_bursts(places, failed.size()));
}

std::optional<Drift> find_drift(const std::vector<double>& in_launch_order) {
  const auto third = static_cast<ptrdiff_t>(in_launch_order.size() / 3);
  if (third < 10)
    return std::nullopt;
  std::vector<double> early(in_launch_order.begin(), in_launch_order.begin() + third);
  std::vector<double> late(in_launch_order.end() - third, in_launch_order.end());
  std::sort(early.begin(), early.end());
  std::sort(late.begin(), late.end());
  const Drift drift{quantile(early, 0.5), quantile(late, 0.5)};
  // A few milliseconds are the scheduler's, and no news about a boot.
  const double change = std::abs(drift.late_median - drift.early_median);
  const bool large = change > std::max(0.1 * drift.early_median, 0.005);
  if (large && std::min(mann_whitney(early, late).p, mann_whitney(late, early).p) < level / 2)
    return drift;
  return std::nullopt;
}

} // namespace bootfarm
