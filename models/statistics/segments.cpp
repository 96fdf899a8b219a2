#include "models/statistics/segments.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

namespace bootfarm {
namespace {

constexpr double usual_noise_weight = 2;
// A shorter line would fit any step.
constexpr size_t shortest_slope = 4;
// A place for a step that fits this much worse than the best is still possible.
constexpr double plausible_misfit = 6;

/// Weighted least squares over any stretch, in constant time.
class StretchFits {
public:
  StretchFits(const std::vector<double>& values, const std::vector<double>& weights)
      : origin_(values.front()) {
    for (size_t i = 0; i < values.size(); ++i) {
      const long double w = weights[i];
      const auto x = static_cast<long double>(i);
      const long double y = values[i] - origin_;
      const Sums& last = sums_.back();
      sums_.push_back({last.w + w, last.x + w * x, last.y + w * y, last.xx + w * x * x,
                       last.xy + w * x * y, last.yy + w * y * y});
    }
  }

  double misfit(const Segment& segment) const {
    const Sums s = centred(segment);
    return static_cast<double>(std::max(s.yy - (segment.is_sloped ? s.xy * s.xy / s.xx : 0), 0.0L));
  }

  double at(const Segment& segment, size_t place) const {
    const Sums s = centred(segment);
    const long double slope = segment.is_sloped ? s.xy / s.xx : 0;
    return origin_ + static_cast<double>(s.y + slope * (static_cast<long double>(place) - s.x));
  }

private:
  struct Sums {
    long double w, x, y, xx, xy, yy;
  };

  /// The means, and the sums of products around them.
  Sums centred(const Segment& segment) const {
    const Sums& a = sums_[segment.begin];
    const Sums& b = sums_[segment.end];
    const long double w = b.w - a.w;
    const long double x = (b.x - a.x) / w;
    const long double y = (b.y - a.y) / w;
    return {w, x, y, b.xx - a.xx - w * x * x, b.xy - a.xy - w * x * y, b.yy - a.yy - w * y * y};
  }

  double origin_;
  std::vector<Sums> sums_{{}};
};

double lower_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? 0 : values[(values.size() - 1) / 2];
}

/// From the differences of neighbours, of which a few steps spoil only a few.
double noise_variance(const std::vector<Observation>& history, double own_variance,
                      double usual_noise) {
  std::vector<double> differences;
  for (size_t i = 1; i < history.size(); ++i)
    differences.push_back(std::abs(history[i].value - history[i - 1].value));
  constexpr double normal_quartile = 0.6745;
  const double seen = std::pow(lower_median(differences) / normal_quartile, 2) / 2 - own_variance;
  const double weight = std::max(static_cast<double>(history.size()) - 2, 0.0);
  return (usual_noise_weight * usual_noise * usual_noise + weight * std::max(seen, 0.0)) /
         (usual_noise_weight + weight);
}

/// The segments with the least misfit, where each step and each slope costs `price`.
std::vector<Segment> cheapest_segments(const StretchFits& fits, size_t count, double price) {
  std::vector<double> costs(count + 1, HUGE_VAL);
  std::vector<Segment> last(count + 1);
  costs[0] = 0;
  for (size_t end = 1; end <= count; ++end)
    for (size_t begin = 0; begin < end; ++begin)
      for (const bool is_sloped : {false, true}) {
        const Segment segment{begin, end, is_sloped};
        const double least = costs[begin] + (is_sloped ? 2 : 1) * price;
        if (least >= costs[end] || (is_sloped && end - begin < shortest_slope))
          continue;
        if (const double cost = least + fits.misfit(segment); cost < costs[end]) {
          costs[end] = cost;
          last[end] = segment;
        }
      }
  std::vector<Segment> segments;
  for (size_t end = count; end > 0; end = last[end].begin)
    segments.push_back(last[end]);
  std::ranges::reverse(segments);
  return segments;
}

void bound_step(const StretchFits& fits, double scale, const Segment& before, Segment& after) {
  const double best = fits.misfit(before) + fits.misfit(after);
  after.earliest_begin = after.latest_begin = after.begin;
  for (size_t place = before.begin + (before.is_sloped ? 2 : 1);
       place + (after.is_sloped ? 1 : 0) < after.end; ++place)
    if (fits.misfit({before.begin, place, before.is_sloped}) +
            fits.misfit({place, after.end, after.is_sloped}) <
        best + plausible_misfit * scale) {
      after.earliest_begin = std::min(after.earliest_begin, place);
      after.latest_begin = std::max(after.latest_begin, place);
    }
}

} // namespace

std::vector<double> Segmentation::fit(const std::vector<double>& values) const {
  const StretchFits fits(values, weights);
  std::vector<double> fitted;
  for (const Segment& segment : segments)
    for (size_t place = segment.begin; place < segment.end; ++place)
      fitted.push_back(fits.at(segment, place));
  return fitted;
}

Segmentation find_segments(const std::vector<Observation>& history, double usual_noise,
                           double alpha) {
  std::vector<double> values;
  std::vector<double> variances;
  for (const auto& [value, variance] : history) {
    values.push_back(value);
    variances.push_back(variance);
  }
  const double own = lower_median(variances);
  const double noise = noise_variance(history, own, usual_noise);
  Segmentation found;
  for (const double variance : variances)
    found.weights.push_back(1 / (variance + noise));
  const StretchFits fits(values, found.weights);

  // A step may come before any build but the first, and a slope is one test more. Either may go
  // both ways.
  const auto count = static_cast<double>(history.size());
  const double tail = alpha / count / 2;
  const auto price_at = [&](double freedom) {
    return std::pow(quantile(complement(boost::math::students_t(freedom), tail)), 2);
  };
  // The first cut trusts the noise. What each cut leaves unexplained then raises the price.
  double price = price_at(1e6);
  double scale = 1;
  for (int round = 0; round < 10; ++round) {
    found.segments = cheapest_segments(fits, history.size(), price);
    double misfit = 0;
    double freedom = count;
    for (const Segment& segment : found.segments) {
      misfit += fits.misfit(segment);
      freedom -= segment.is_sloped ? 2 : 1;
    }
    scale = std::max(1.0, misfit / std::max(freedom, 1.0));
    // Satterthwaite: the part of the variance that the runs give needs no builds to be known.
    const double whole = scale * (own + noise);
    const double gain = std::min(std::pow(whole / (whole - own), 2), 4.0);
    // The usual noise tells little of a history that is plainly noisier.
    const double usual_share = std::min(usual_noise * usual_noise / (whole - own), 1.0);
    const double next =
        scale * price_at(std::max(freedom + usual_noise_weight * usual_share, 1.0) * gain);
    if (next <= price * 1.001)
      break;
    price = next;
  }
  for (size_t i = 1; i < found.segments.size(); ++i)
    bound_step(fits, scale, found.segments[i - 1], found.segments[i]);
  return found;
}

} // namespace bootfarm
