#include "models/statistics/pass_rate.hpp"

#include <cmath>

#include <boost/math/special_functions/beta.hpp>

#include "models/limits.hpp"

namespace bootfarm {
namespace {

using Doubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

/// The mixture's weight: failure rates below q count as q^(a-1).
constexpr double mixture_a = 0.5;

/// log E(p), with E(p) = a * B(q; f+a, s+1) / (q^(f+a) * p^s) and q = 1-p. It falls as p grows.
double log_evidence(Trials trials, double p) {
  const double q = 1 - p;
  const double first = static_cast<double>(trials.failed) + mixture_a;
  const auto passes = static_cast<double>(trials.passed);
  const double regularised = boost::math::ibeta(first, passes + 1, q, Doubles{});
  const double log_beta = boost::math::lgamma(first, Doubles{}) +
                          boost::math::lgamma(passes + 1, Doubles{}) -
                          boost::math::lgamma(first + passes + 1, Doubles{});
  return std::log(mixture_a * regularised) + log_beta - first * std::log(q) - passes * std::log(p);
}

} // namespace

bool shows_at_least(Trials trials, double p, double confidence, Method method) {
  if (p <= 0 || p >= 1 || trials.passed == 0)
    return p <= 0;
  // No bound lies above the observed ratio, and there the terms below would underflow.
  if (static_cast<double>(trials.passed) < p * static_cast<double>(trials.total()))
    return false;
  const double alpha = 1 - confidence;
  if (method == Method::anytime)
    return log_evidence(trials, p) >= -std::log(alpha);
  return boost::math::ibeta(static_cast<double>(trials.passed),
                            static_cast<double>(trials.failed + 1), p, Doubles{}) <= alpha;
}

bool shows_below(Trials trials, double p, double confidence, Method method) {
  return trials.failed > 0 && shows_at_least(trials.swapped(), 1 - p, confidence, method);
}

double lower_bound(Trials trials, double confidence, Method method) {
  // Inverting the very test that decides keeps the shown bound and the decision in step.
  double shown = 0;
  double unshown = 1;
  for (int step = 0; step < 52; ++step) {
    const double middle = (shown + unshown) / 2;
    (shows_at_least(trials, middle, confidence, method) ? shown : unshown) = middle;
  }
  return shown;
}

double upper_bound(Trials trials, double confidence, Method method) {
  return 1 - lower_bound(trials.swapped(), confidence, method);
}

std::optional<uint64_t> runs_needed(double p, uint64_t failures, double confidence, Method method) {
  const auto enough = [&](uint64_t runs) {
    return shows_at_least({runs - failures, failures}, p, confidence, method);
  };
  uint64_t too_few = failures;
  uint64_t sufficient = limits::runs;
  if (failures >= sufficient || !enough(sufficient))
    return std::nullopt;
  while (sufficient - too_few > 1) {
    const uint64_t middle = too_few + (sufficient - too_few) / 2;
    (enough(middle) ? sufficient : too_few) = middle;
  }
  return sufficient;
}

double chance_to_see(double failure_rate, uint64_t runs) {
  return -std::expm1(static_cast<double>(runs) * std::log1p(-failure_rate));
}

} // namespace bootfarm
