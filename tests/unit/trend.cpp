#include "models/trend/trend.hpp"

#include "models/statistics/random.hpp"
#include "models/trend/ordering.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <functional>

namespace bootfarm {
namespace {

struct Nights {
  size_t builds = 50;
  size_t runs = 100;
  double night_noise = 0.03;
  double failure_rate = 0.01;
  /// The true time of a build.
  std::function<double(size_t)> level = [](size_t /*build*/) { return 1.0; };
  Tolerance tolerance;

  /// Each has a pass ratio, a time, two stages and a measure.
  std::vector<Build> draw(uint64_t seed) const {
    Random random(seed);
    const auto normal = [&] {
      return std::sqrt(-2 * std::log(1 - random.uniform())) * std::cos(2 * M_PI * random.uniform());
    };
    std::vector<Build> history(builds);
    for (size_t place = 0; Build & build : history) {
      build.manifest.stages = {"kernel", "ready"};
      build.manifest.measures = {{"memory", "kB", Better::higher, tolerance.time.value_or(0.1)}};
      const double night = level(place++) * std::exp(night_noise * normal());
      const double nights_memory = 1000 * std::exp(night_noise * normal());
      std::array<std::vector<double>, 4> values;
      for (size_t run = 0; run < runs; ++run) {
        ++(random.uniform() < failure_rate ? build.trials.failed : build.trials.passed);
        const double kernel = values[0].emplace_back(night * std::exp(0.05 * normal()));
        values[2].push_back(kernel + values[1].emplace_back(3 * night * std::exp(0.05 * normal())));
        values[3].push_back(nights_memory + 4 * std::round(normal()));
      }
      build.levels = {
          {{Figure::Kind::pass_ratio},
           {static_cast<double>(build.trials.passed) / static_cast<double>(runs), runs}},
          {{Figure::Kind::stage, "kernel"}, level_of(values[0])},
          {{Figure::Kind::stage, "ready"}, level_of(values[1])},
          {{Figure::Kind::time}, level_of(values[2])},
          {{Figure::Kind::measure, "memory"}, level_of(values[3])}};
    }
    return history;
  }

  Trend trend(uint64_t seed) const { return find_trends({draw(seed)}, tolerance).front(); }
};

const std::vector<Course::Change>& time_changes_of(const Trend& trend) {
  return trend.courses.at(1).changes;
}

bool raises_alarm(const Trend& trend) {
  return std::ranges::any_of(trend.courses,
                             [](const Course& course) { return !course.changes.empty(); });
}

constexpr int histories = 400;

TEST_CASE("trend: a step of 15% is placed within one build") {
  int placed = 0;
  for (int seed = 0; seed < histories; ++seed) {
    const size_t at = 1 + static_cast<size_t>(seed) % 49;
    const Trend trend =
        Nights{.level = [&](size_t build) { return build < at ? 1 : 1.15; }}.trend(seed);
    const auto& changes = time_changes_of(trend);
    placed += changes.size() == 1 && changes[0].at + 1 >= at && changes[0].at <= at + 1 &&
              trend.decision() == Decision::reject;
  }
  MESSAGE("placed: ", placed, " of ", histories);
  CHECK(placed >= 0.95 * histories);
}

TEST_CASE("trend: a creep of 1% a build is flagged as one") {
  int flagged = 0;
  int named = 0;
  for (int seed = 0; seed < histories; ++seed) {
    const Trend trend =
        Nights{.level = [](size_t build) { return std::pow(1.01, build); }}.trend(seed);
    flagged += trend.decision() == Decision::reject;
    named += time_changes_of(trend).size() == 1 && time_changes_of(trend)[0].is_creep;
  }
  MESSAGE("flagged: ", flagged, ", as one creep: ", named, " of ", histories);
  CHECK(flagged == histories);
  CHECK(named >= 0.95 * histories);
}

TEST_CASE(
    "trend: a level history raises few alarms, whatever its length, its noise and its tolerance") {
  for (const Nights& nights :
       {Nights{}, Nights{.tolerance = {0, 0}}, Nights{.night_noise = 0.1},
        Nights{.builds = 10, .runs = 20},
        Nights{.builds = 8, .runs = 10, .night_noise = 0.08, .failure_rate = 0.2},
        Nights{.builds = 3, .runs = 30}}) {
    int alarms = 0;
    int accepts = 0;
    for (int seed = 0; seed < histories; ++seed) {
      const Trend trend = nights.trend(seed);
      alarms += raises_alarm(trend);
      accepts += trend.decision() == Decision::accept;
    }
    MESSAGE(nights.builds, " builds, noise ", nights.night_noise, ": ", alarms, " alarms and ",
            accepts, " accepts of ", histories);
    CHECK(alarms <= 0.05 * histories);
    // No number of runs shows that a time has not grown at all.
    CHECK(accepts >= (nights.tolerance.time ? 0 : 0.85 * histories));
  }
}

TEST_CASE("trend: a regression that was mended no longer stands, and small steps add up") {
  const Trend mended =
      Nights{.level = [](size_t build) { return build / 10 == 2 ? 1.5 : 1; }}.trend(1);
  REQUIRE(time_changes_of(mended).size() == 2);
  CHECK(mended.decision() == Decision::accept);
  const Trend stairs = Nights{
      .night_noise = 0.002, .level = [](size_t build) {
        return std::pow(1.06, build / 13);
      }}.trend(1);
  REQUIRE(time_changes_of(stairs).size() == 1);
  CHECK(time_changes_of(stairs)[0].is_creep);
  CHECK(time_changes_of(stairs)[0].at == 13);
}

TEST_CASE("trend: a steep decline is never taken for noise") {
  for (const size_t builds : {2, 3, 4, 6, 20})
    for (const double factor : {1.3, 2.0})
      CHECK(Nights{.builds = builds, .level = [&](size_t build) { return std::pow(factor, build); }}
                .trend(1)
                .decision() != Decision::accept);
  auto few = Nights{.builds = 4, .runs = 5, .failure_rate = 0}.draw(1);
  few.back().levels[{Figure::Kind::pass_ratio}].value = 0.6;
  CHECK(find_trends({few}, {}).front().decision() == Decision::inconclusive);
}

TEST_CASE("trend: another host is no regression, unless every night has another name") {
  auto builds =
      Nights{.builds = 12, .level = [](size_t build) { return build < 6 ? 1 : 2; }}.draw(1);
  for (size_t place = 0; place < builds.size(); ++place)
    builds[place].manifest.host.name = place < 6 ? "old" : "new";
  const Trend moved = find_trends({builds}, {}).front();
  CHECK(moved.decision() == Decision::accept);
  CHECK(moved.new_settings.at(0).at == 6);
  for (size_t place = 0; place < builds.size(); ++place)
    builds[place].manifest.host.name = "runner-" + std::to_string(place);
  CHECK(find_trends({builds}, {}).front().decision() == Decision::reject);
}

TEST_CASE("trend: a step that the waits for a core explain is in doubt, and any other stands") {
  const auto decision = [](double early_wait, double late_wait) {
    auto builds =
        Nights{.builds = 12, .level = [](size_t build) { return build < 6 ? 1 : 2; }}.draw(1);
    for (size_t place = 0; place < builds.size(); ++place)
      for (auto& [figure, level] : builds[place].levels)
        if (const double wait = place < 6 ? early_wait : late_wait; figure.is_time() && wait > 0)
          level.without_wait = level.value * (1 - wait);
    return find_trends({builds}, {}).front().decision();
  };
  CHECK(decision(0.02, 0.5) == Decision::inconclusive);
  CHECK(decision(0.02, 0.2) == Decision::reject);
  CHECK(decision(0.5, 0.5) == Decision::reject);
  // The earlier builds' waits were not measured, and may have been short.
  CHECK(decision(0, 0.5) == Decision::inconclusive);
  CHECK(decision(0, 0.04) == Decision::reject);
}

TEST_CASE("trend: versions are in the order that people expect") {
  const Words versions{"0.9",      "v1.2",      "1.10-alpha", "1.10-beta2",
                       "1.10-rc1", "1.10-RC10", "1.10",       "v1.10-3-gabcdef",
                       "1.10.4",   "2024.01",   "2024.2"};
  for (size_t i = 0; i < versions.size(); ++i)
    for (size_t j = 0; j < versions.size(); ++j)
      CHECK(is_earlier_version(versions[i], versions[j]) == (i < j));
}

} // namespace
} // namespace bootfarm
