#include <set>

#include "models/bisect/search.hpp"
#include "models/statistics/random.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

History straight(size_t commits) {
  std::vector<std::vector<size_t>> parents(commits);
  for (size_t commit = 1; commit < commits; ++commit)
    parents[commit] = {commit - 1};
  return History(parents);
}

struct Planted {
  History history = straight(257);
  double rate = 0.02;
  double background = 0;
  double build_cost = 0;
};

struct Hunts {
  size_t right = 0;
  double boots = 0;
  double builds = 0;
};

Hunts simulate_hunts(const Planted& planted, size_t count) {
  Random random(count);
  Hunts hunts;
  for (size_t number = 0; number < count; ++number) {
    const size_t culprit = 1 + number * 97 % (planted.history.size() - 1);
    BisectSearch hunt(planted.history, 0.95, 0.001);
    hunt.note_built(0);
    std::set<size_t> built{0};
    while (hunt.result().kind == BisectResult::Kind::unfinished) {
      const BisectStep step = hunt.next({.build = planted.build_cost});
      const double rate = planted.history.contained_in(step.commit).test(culprit)
                              ? planted.rate
                              : planted.background;
      Trials trials;
      while (trials.failed == 0 && trials.total() < step.runs)
        ++(random.uniform() < rate ? trials.failed : trials.passed);
      hunt.observe(step.commit, trials);
      built.insert(step.commit);
      hunts.boots += static_cast<double>(trials.total()) / static_cast<double>(count);
    }
    hunts.builds += static_cast<double>(built.size()) / static_cast<double>(count);
    const BisectResult result = hunt.result();
    hunts.right +=
        result.kind == BisectResult::Kind::found && result.suspects[0] == culprit ? 1 : 0;
  }
  MESSAGE(hunts.right, " of ", count, " right, ", hunts.boots, " boots, ", hunts.builds, " builds");
  return hunts;
}

void check_rare_failure(size_t count) {
  const Hunts hunts = simulate_hunts({.build_cost = 30}, count);
  CHECK(hunts.right >= count * 93 / 100);
  CHECK(hunts.boots <= 1600);
}

TEST_CASE("a hunt names a 1-in-50 failure among 256 commits") {
  check_rare_failure(100);
}

// It takes a minute, so it runs only with --no-skip.
TEST_CASE("a thousand hunts" * doctest::skip()) {
  check_rare_failure(1000);
}

TEST_CASE("a hunt builds less when builds are dear") {
  CHECK(simulate_hunts({.rate = 0.1, .build_cost = 300}, 20).builds <
        simulate_hunts({.rate = 0.1}, 20).builds);
}

TEST_CASE("a hunt is not misled by a good side that fails too") {
  CHECK(simulate_hunts({straight(33), 0.2, 0.01}, 200).right >= 186);
}

TEST_CASE("a hunt finds a culprit on either side of a merge") {
  const History merged({{}, {0}, {1}, {2}, {0}, {4}, {5}, {3, 6}, {7}});
  CHECK(simulate_hunts({merged, 0.3}, 200).right >= 186);
}

} // namespace
} // namespace bootfarm
