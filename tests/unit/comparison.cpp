#include <cmath>

#include "models/comparison/host_load.hpp"
#include "models/statistics/random.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

struct SimulatedBuild {
  double failure_rate = 0;
  double slower = 1;
  /// The share of boots that take four times as long.
  double slow_share = 0;
};

Sample boot(const SimulatedBuild& build, size_t runs, Random& random) {
  Sample sample;
  for (size_t run = 0; run < runs; ++run) {
    if (random.uniform() < build.failure_rate) {
      ++sample.trials.failed;
      continue;
    }
    ++sample.trials.passed;
    const double time = 1 - 0.1 * std::log(1 - random.uniform());
    sample.times_s.push_back(time * build.slower * (random.uniform() < build.slow_share ? 4 : 1));
  }
  std::ranges::sort(sample.times_s);
  return sample;
}

size_t decisions(Decision wanted, size_t trials, const SimulatedBuild& base,
                 const SimulatedBuild& candidate, const Criteria& criteria = {}) {
  Random random(trials);
  size_t count = 0;
  for (size_t trial = 0; trial < trials; ++trial) {
    const Sample before = boot(base, 200, random);
    count += assess(before, boot(candidate, 200, random), criteria).decision == wanted ? 1 : 0;
  }
  return count;
}

TEST_CASE("two equal series are a regression at most 5% of the time, even with no tolerance") {
  const SimulatedBuild flaky{.failure_rate = 0.1, .slow_share = 0.05};
  CHECK(decisions(Decision::reject, 400, flaky, flaky, {0, 0}) <= 20);
}

TEST_CASE("one run in seven that is four times slower is caught at N = 200") {
  CHECK(decisions(Decision::reject, 40, {}, {.slow_share = 1.0 / 7}) == 40);
}

TEST_CASE("a slow tail that no percentile shows is never accepted") {
  Random random(3);
  const Sample base = boot({}, 200, random);
  for (const size_t slow : {6, 9, 12}) {
    Sample candidate = base;
    std::fill_n(candidate.times_s.rbegin(), slow, 30.0);
    const Assessment found = assess(base, candidate, {.time_tolerance = 0.5});
    CHECK(found.slow_tail.value().candidate.failed == slow);
    CHECK((slow == 6 ? found.decision != Decision::accept : found.decision == Decision::reject));
  }
}

TEST_CASE("a known bug that has grown is a regression") {
  Random random(3);
  Sample base = boot({}, 400, random);
  base.known = {{392, 8}};
  Sample candidate = base;
  CHECK(assess(base, candidate, {}).decision == Decision::accept);
  candidate.known = {{350, 50}};
  CHECK(assess(base, candidate, {}).decision == Decision::reject);
}

TEST_CASE("a regression has to be significant, and past the tolerance") {
  CHECK(decisions(Decision::accept, 10, {}, {.slower = 1.05}) == 10);
  CHECK(decisions(Decision::reject, 10, {}, {.slower = 1.05}, {.time_tolerance = 0.02}) == 10);
  CHECK(decisions(Decision::reject, 10, {}, {.failure_rate = 0.1}) == 10);
  CHECK(decisions(Decision::reject, 10, {.failure_rate = 0.1}, {.slower = 0.5}) == 0);
}

TEST_CASE("too few runs are inconclusive, and the advised number does tell") {
  Random random(1);
  const auto assess_equal = [&](size_t runs) {
    return assess(boot({}, runs, random), boot({}, runs, random), {});
  };
  const Assessment few = assess_equal(50);
  CHECK(few.decision == Decision::inconclusive);
  CHECK(few.runs_to_tell == 149);
  CHECK(assess_equal(148).decision == Decision::inconclusive);
  const Assessment enough = assess_equal(149);
  CHECK(enough.decision == Decision::accept);
  CHECK_FALSE(enough.times.back().bounded);
}

TEST_CASE("a verdict on times has to hold with and without the waits for a core") {
  using enum Decision;
  struct Case {
    /// How much the host's load stretches the boots of each.
    double base_load;
    double candidate_load;
    SimulatedBuild candidate;
    Decision decision;
  };
  for (const auto& [base_load, candidate_load, build, decision] : {
           Case{1, 2, {}, inconclusive},
           Case{2, 1, {.slower = 1.5}, inconclusive},
           Case{1.4, 1, {.slower = 1.54}, inconclusive},
           Case{1, 2, {.slower = 1.5}, reject},
           Case{1, 2, {.failure_rate = 0.2}, reject},
           Case{1, 1.03, {}, accept},
           Case{2, 1, {}, accept},
       }) {
    Random random(1);
    Sample base = boot({}, 200, random);
    Sample candidate = boot(build, 200, random);
    const Assessment without_waits = assess(base, candidate, {});
    for (double& time : base.times_s)
      time *= base_load;
    for (double& time : candidate.times_s)
      time *= candidate_load;
    Assessment found = assess(base, candidate, {});
    CHECK(allow_for_load(found, without_waits) == (decision == inconclusive));
    CHECK(found.decision == decision);
    CHECK(found.times.front().regression == (decision == reject && build.slower > 1));
  }
}

TEST_CASE("a campaign whose load was not measured may have had a quiet host") {
  CHECK(is_load_unequal(0.5, 0.03));
  CHECK_FALSE(is_load_unequal(0.03, 0.035));
  CHECK(is_load_unequal(std::nullopt, 0.5));
  CHECK_FALSE(is_load_unequal(std::nullopt, std::nullopt));
}

TEST_CASE("Holm's adjustment is that of R's p.adjust") {
  const auto adjusted = holm({0.01, 0.04, 0.03, 0.005});
  for (size_t i = 0; const double expected : {0.03, 0.06, 0.06, 0.02})
    CHECK(adjusted[i++] == doctest::Approx(expected));
}

} // namespace
} // namespace bootfarm
