#include "models/causes/clue_search.hpp"
#include "models/statistics/random.hpp"
#include "scripted.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

/// A boot whose units start in a random order, between lines that never move.
Words shuffled_boot(Random& random, size_t units) {
  Words lines;
  for (size_t unit = 0; unit < units; ++unit) {
    lines.push_back(fmt::format("started unit {}", unit));
    std::swap(lines.back(), lines[random.below(lines.size())]);
  }
  lines.insert(lines.begin(),
               {"booting", fmt::format("seed {:x}", random.next()), "mounted /data"});
  if (random.below(3) == 0)
    lines.insert(lines.begin() + 1, "link is slow");
  lines.insert(lines.end(), {"starting app", "ready"});
  return lines;
}

/// `fail` changes a boot's lines into those before its failure.
template <class Fail>
std::vector<Clue> clues_of(uint64_t seed, size_t units, size_t failures, Fail fail,
                           const std::function<void(Words&)>& pass = {}) {
  Random random(seed);
  Transcripts transcripts;
  transcripts.failed.resize(1);
  for (size_t run = 0; run < 150 + failures; ++run) {
    Words lines = shuffled_boot(random, units);
    if (run < failures)
      fail(lines, random);
    else if (pass)
      pass(lines);
    (run < failures ? transcripts.failed[0] : transcripts.passed)
        .push_back(transcripts.number(lines));
  }
  return search_clues(transcripts, 0.05);
}

void put_before(Words& lines, const std::string& one, const std::string& other) {
  if (std::ranges::find(lines, one) > std::ranges::find(lines, other))
    std::iter_swap(std::ranges::find(lines, one), std::ranges::find(lines, other));
}

TEST_CASE("a swapped pair is named among 200 lines in random order") {
  for (uint64_t seed = 0; seed < 5; ++seed) {
    const auto clues = clues_of(
        seed, 200, 6,
        [](Words& lines, Random& /*random*/) {
          put_before(lines, "started unit 42", "started unit 7");
        },
        [](Words& lines) { put_before(lines, "started unit 7", "started unit 42"); });
    REQUIRE(clues.size() == 1);
    CHECK(clues[0].kind == Clue::Kind::order);
    CHECK(clues[0].lines == Words{"started unit 42", "started unit 7"});
    CHECK((clues[0].failed_share == 1 && clues[0].passed_share == 0));
  }
}

TEST_CASE("a line that only failures have is a clue, whatever its numbers") {
  const auto clues = clues_of(1, 20, 4, [](Words& lines, Random& random) {
    lines.insert(lines.begin() + 2, fmt::format("retry at 0x{:x}", random.next()));
  });
  REQUIRE(clues.size() == 1);
  CHECK((clues[0].kind == Clue::Kind::present && clues[0].lines[0].starts_with("retry at 0x")));
}

TEST_CASE("a line is missing only if the run got past its place") {
  const auto clues = clues_of(1, 20, 8, [](Words& lines, Random& /*random*/) {
    std::erase(lines, "mounted /data");
    lines.resize(10);
  });
  REQUIRE(clues.size() == 1);
  CHECK((clues[0].kind == Clue::Kind::absent && clues[0].lines == Words{"mounted /data"}));
}

TEST_CASE("failures that have nothing to do with their lines seldom give a clue") {
  int alarms = 0;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    const auto cut_off = [&](Words& lines, Random& random) {
      lines.resize(seed % 2 == 0 ? lines.size() - 1 : 1 + random.below(lines.size()));
    };
    alarms += clues_of(seed, 30, 1 + seed % 40, cut_off).empty() ? 0 : 1;
  }
  MESSAGE("campaigns with a false clue, of 400: ", alarms);
  CHECK(alarms <= 20);
}

} // namespace
} // namespace bootfarm
