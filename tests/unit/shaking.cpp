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

FailsAlike failing_if(const std::function<bool(const Shifts&)>& fails) {
  return [fails](const std::vector<Shifts>& some) {
    std::vector<bool> results;
    std::ranges::transform(some, std::back_inserter(results), fails);
    return results;
  };
}

/// A clean-up does harm only between a file's writing and its reading.
bool loses_the_file(const Shifts& shifts, Duration written) {
  const Duration cleaned = delay_in(shifts, "clean");
  return cleaned > written && cleaned < 1200ms + delay_in(shifts, "read");
}

TEST_CASE("a delay that only kept a race's window open is no part of its cause") {
  const auto fails = failing_if([](const Shifts& shifts) { return loses_the_file(shifts, 200ms); });
  const Shifts cause = shrink_shifts({{.program = "clean", .delay = 1700ms},
                                      {.program = "other", .delay = 2s},
                                      {.program = "read", .delay = 530ms}},
                                     fails);
  REQUIRE(cause.size() == 1);
  CHECK(delay_in(cause, "clean") > 200ms);
  CHECK(delay_in(cause, "clean") <= 250ms);
}

TEST_CASE("luck at the edge of a race adds no delay to its cause") {
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    Random random(seed);
    const auto fails = failing_if([&](const Shifts& shifts) {
      return loses_the_file(shifts, from_seconds(0.2 + 0.02 * random.uniform()));
    });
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
  const auto fails = failing_if([](const Shifts& shifts) {
    return delay_in(shifts, "mount") > 100ms && delay_in(shifts, "retry") > 500ms;
  });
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
