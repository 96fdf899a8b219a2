#include "models/statistics/independence.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/special_functions/gamma.hpp>

#include "models/statistics/distribution.hpp"

namespace bootfarm {
namespace {

constexpr double level = 0.001;
constexpr double score_at_level = 3.29;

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

double mann_whitney_score(const std::vector<double>& left, const std::vector<double>& right) {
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
    wins += in_right * (static_cast<double>(l - left.begin()) + in_left / 2);
    ties += std::pow(in_left + in_right, 3) - (in_left + in_right);
    l = l_end;
    r = r_end;
  }
  const auto pairs = static_cast<double>(left.size() * right.size());
  const auto total = static_cast<double>(left.size() + right.size());
  const double variance = pairs / 12 * (total + 1 - ties / (total * (total - 1)));
  return variance > 0 ? (wins - pairs / 2) / std::sqrt(variance) : 0;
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
  if (large && std::abs(mann_whitney_score(early, late)) > score_at_level)
    return drift;
  return std::nullopt;
}

} // namespace bootfarm
