#include "models/causes/shaking.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

Duration delay_in(const Shifts& shifts, std::string_view program) {
  const auto found = std::ranges::find(shifts, program, &Shift::program);
  return found == shifts.end() ? Duration{} : found->delay;
}

TEST_CASE("a program's first fifteen delays leave out no window of two halvings") {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Shaker shaker({{.program = "only"}}, {}, 100s, seed);
    std::vector<Duration> delays(15);
    std::ranges::generate(delays, [&] { return shaker.next().at(0).delay; });
    std::ranges::sort(delays);
    CHECK(delays.front() <= 160ms);
    CHECK(delays.back() >= 80s);
    for (size_t i = 1; i < delays.size(); ++i)
      CHECK(delays[i] <= 4.4 * delays[i - 1]);
  }
}

TEST_CASE("a delay that only kept a race's window open is no part of its cause") {
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    Random random(seed);
    // The clean-up does harm only between a file's writing, whose time varies, and its reading.
    const auto fails = [&](const std::vector<Shifts>& some) {
      std::vector<bool> results;
      for (const Shifts& shifts : some) {
        const Duration written = from_seconds(0.2 + 0.02 * random.uniform());
        const Duration cleaned = delay_in(shifts, "clean");
        results.push_back(cleaned > written && cleaned < 1200ms + delay_in(shifts, "read"));
      }
      return results;
    };
    const Shifts cause = shrink_shifts({{.program = "clean", .delay = 1800ms},
                                        {.program = "other", .delay = 2s},
                                        {.program = "read", .delay = 2s}},
                                       fails);
    REQUIRE(cause.size() == 1);
    CHECK(delay_in(cause, "clean") > 200ms);
    CHECK(delay_in(cause, "clean") <= 270ms);
  }
}

TEST_CASE("two delays that a failure needs both stay in its cause") {
  const auto fails = [](const std::vector<Shifts>& some) {
    std::vector<bool> results;
    results.reserve(some.size());
    for (const Shifts& shifts : some)
      results.push_back(delay_in(shifts, "mount") > 100ms && delay_in(shifts, "retry") > 500ms);
    return results;
  };
  const Shifts cause = shrink_shifts({{.program = "mount", .delay = 2s},
                                      {.program = "other", .delay = 2s},
                                      {.program = "retry", .delay = 2s}},
                                     fails);
  REQUIRE(cause.size() == 2);
  CHECK(fails({cause}).front());
  CHECK(delay_in(cause, "mount") <= 130ms);
  CHECK(delay_in(cause, "retry") <= 630ms);
}

} // namespace
} // namespace bootfarm
