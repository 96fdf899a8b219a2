#include "models/statistics/growth.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/tools/roots.hpp>

namespace bootfarm {
namespace {

/// Laplace's test, one-sided at 5%. At a constant rate the times lengthen by chance in half of all
/// lists. `shift` is how far their centre of weight lies past the middle of the list.
bool is_beyond_chance(double shift, double count) {
  constexpr double critical_score = 1.645;
  return shift > critical_score * std::sqrt((count - 1) / 12);
}

} // namespace

std::optional<Growth> fit_growth(const std::vector<double>& times) {
  const auto count = static_cast<double>(times.size());
  const double middle = (count - 1) / 2;
  double total = 0;
  double lean = 0;
  // From both ends at once, so that equal times lean by exactly nothing.
  for (size_t i = 0; i < times.size(); ++i) {
    total += times[i];
    lean += (static_cast<double>(i) - middle) * (times[i] - times[times.size() - 1 - i]) / 2;
  }
  if (!(lean > total * 1e-12) || !is_beyond_chance(lean / total, count))
    return std::nullopt;
  const double centre = middle + lean / total;
  // The likelihood's slope, times (N - centre), with what cancels for a large N taken out.
  const auto slope = [&](double log_spare) {
    const double faults = count - 1 + std::exp(log_spare);
    double sum = 0;
    for (size_t i = 0; i < times.size(); ++i)
      sum += (static_cast<double>(i) - centre) / (faults - static_cast<double>(i));
    return sum;
  };
  constexpr double least = -15;
  constexpr double most = 60;
  if (slope(most) >= 0)
    return std::nullopt;
  const double log_spare =
      slope(least) <= 0 ? least
                        : boost::math::tools::bisect(slope, least, most, [](double a, double b) {
                            return b - a < 1e-12;
                          }).first;
  const double faults = count - 1 + std::exp(log_spare);
  Growth growth{faults, count / (total * (faults - centre)), std::max(faults - count, 0.0)};
  if (growth.faults_left > 0)
    growth.next_time = 1 / (growth.phi * growth.faults_left);
  return growth;
}

} // namespace bootfarm
