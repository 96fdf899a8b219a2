#include <cmath>
#include <numeric>

#include "models/statistics/distribution.hpp"
#include "models/statistics/independence.hpp"
#include "models/statistics/pass_rate.hpp"
#include "models/statistics/random.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

doctest::Approx six_digits(double value) {
  return doctest::Approx(value).epsilon(6e-7).scale(0);
}

TEST_CASE("Clopper-Pearson bounds have their reference values") {
  constexpr Method exact = Method::clopper_pearson;
  CHECK(lower_bound({500, 0}, 0.95, exact) == six_digits(0.994026));
  CHECK(lower_bound({499, 1}, 0.95, exact) == six_digits(0.990548));
  CHECK(lower_bound({999, 1}, 0.95, exact) == six_digits(0.995265));
  CHECK(upper_bound({500, 0}, 0.95, exact) == 1);
  CHECK(lower_bound({0, 0}, 0.95, exact) == 0);
  CHECK(runs_needed(0.99, 0, 0.95, exact) == 299);
  CHECK(runs_needed(0.995, 0, 0.95, exact) == 598);
  CHECK(runs_needed(0.99, 1, 0.95, exact) == 473);
  CHECK(runs_needed(0.995, 1, 0.95, exact) == 947);
}

TEST_CASE("anytime bounds have their reference values") {
  CHECK(lower_bound({500, 0}, 0.95, Method::anytime) == six_digits(0.992454));
  CHECK(lower_bound({999, 1}, 0.95, Method::anytime) == six_digits(0.993362));
  CHECK(lower_bound({4990, 10}, 0.95, Method::anytime) == six_digits(0.995527));
  CHECK(runs_needed(0.99, 0, 0.95, Method::anytime) == 377);
  CHECK(runs_needed(0.99, 1, 0.95, Method::anytime) == 663);
  CHECK(runs_needed(0.99, 2, 0.95, Method::anytime) == 883);
}

TEST_CASE("at the exact lower bound, so many passes have a chance of alpha") {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Trials trials{1 + random.below(300), random.below(20)};
    const double p = lower_bound(trials, 0.95, Method::clopper_pearson);
    const auto runs = static_cast<double>(trials.total());
    double term = std::pow(p, runs);
    double tail = 0;
    for (uint64_t failures = 0; failures <= trials.failed; ++failures) {
      tail += term;
      const auto k = static_cast<double>(failures);
      term *= (runs - k) / (k + 1) * (1 - p) / p;
    }
    CHECK(tail == doctest::Approx(0.05));
    CHECK(lower_bound(trials, 0.95, Method::anytime) < p);
  }
}

TEST_CASE("bounds stay finite at a billion runs") {
  for (const Method method : {Method::clopper_pearson, Method::anytime}) {
    CHECK(lower_bound({900'000'000, 100'000'000}, 0.95, method) ==
          doctest::Approx(0.9).epsilon(1e-4));
    CHECK(upper_bound({0, 1'000'000'000}, 0.95, method) < 1e-8);
  }
}

TEST_CASE("a quantile is bounded by the right order statistic") {
  CHECK(count_to_bound(0.95, 0.95) == 59);
  CHECK(count_to_bound(0.99, 0.95) == 299);
  CHECK_FALSE(bounding_rank(58, 0.95, 0.95));
  CHECK(bounding_rank(59, 0.95, 0.95) == 59);
  CHECK(bounding_rank(500, 0.95, 0.95) == 484);
  CHECK(bounding_rank(500, 0.99, 0.95) == 499);
}

TEST_CASE("bootstrap intervals cover the truth about as often as they say") {
  Random random(2);
  int means = 0;
  int medians = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> sample(100);
    for (double& value : sample)
      value = -std::log1p(-random.uniform());
    const Distribution found = describe(sample, 0.95).value();
    const Estimate median = found.percentiles.front().estimate;
    means += found.mean.low <= 1 && 1 <= found.mean.high ? 1 : 0;
    medians += median.low <= std::log(2) && std::log(2) <= median.high ? 1 : 0;
  }
  CHECK((means > 270 && means < 297));
  CHECK((medians > 270 && medians < 299));
}

TEST_CASE("bunched failures and drifting times are flagged, and independent ones hardly ever") {
  Random random(3);
  int alarms = 0;
  std::vector<double> times(1000);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<bool> failed(1000);
    for (size_t run = 0; run < failed.size(); ++run) {
      failed[run] = random.uniform() < 0.02;
      times[run] = 1 + random.uniform();
    }
    alarms += failures_bunch(failed) || find_drift(times) ? 1 : 0;
  }
  CHECK(alarms <= 3);

  std::vector<bool> bad_hour(1000);
  for (size_t run = 400; run < 460; run += 5)
    bad_hour[run] = true;
  CHECK(failures_bunch(bad_hour));
  for (size_t run = 0; run < times.size(); ++run)
    times[run] += static_cast<double>(run) / 2000;
  CHECK(find_drift(times));
}

TEST_CASE("the generator is SplitMix64, and neighbouring campaigns share no seed") {
  CHECK(Random(1234567).next() == 6457827717110365317U);
  std::set<uint64_t> seeds;
  for (uint64_t campaign = 0; campaign < 50; ++campaign)
    for (uint64_t run = 1; run <= 200; ++run)
      seeds.insert(run_seed(campaign, run));
  CHECK(seeds.size() == 10'000);
}

} // namespace
} // namespace bootfarm
