#include "models/campaign/schedule.hpp"
#include "models/campaign/tally.hpp"
#include "models/statistics/random.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

using scripted::record;

/// A finished series in which the first `failed` runs fail.
Tally series_of(const Gate& gate, uint64_t runs, uint64_t failed) {
  Tally tally(gate, {.runs = runs});
  for (uint64_t run = 1; run <= runs; ++run)
    tally.add(record(run, run <= failed ? Verdict::fail : Verdict::pass));
  return tally;
}

Decision decision_of(const Tally& tally) {
  return decide(tally.gate(), tally.evidence());
}

TEST_CASE("a gate has three decisions") {
  CHECK(decision_of(series_of({.p_min = 0.99}, 500, 1)) == Decision::accept);
  CHECK(decision_of(series_of({.p_min = 0.99}, 500, 2)) == Decision::inconclusive);
  CHECK(decision_of(series_of({.p_min = 0.995}, 500, 0)) == Decision::inconclusive);
  CHECK(decision_of(series_of({.p_min = 0.99}, 500, 20)) == Decision::reject);
  CHECK(decision_of(series_of({}, 3, 0)) == Decision::accept);
  CHECK(decision_of(series_of({}, 500, 1)) == Decision::reject);
  CHECK(decision_of(series_of({.p_min = 0.9, .max_failures = 3}, 500, 3)) == Decision::accept);
  CHECK(decision_of(series_of({.p_min = 0.9, .max_failures = 3}, 500, 4)) == Decision::reject);
  CHECK(decision_of(series_of({.p_min = 0.9, .never = {FailureClass::timeout}}, 500, 1)) ==
        Decision::reject);
}

TEST_CASE("a time limit is a second pass rate") {
  const Gate roomy{.p_min = 0.5, .time_limits = {{95, 1s}}};
  CHECK(decision_of(series_of(roomy, 58, 0)) == Decision::inconclusive);
  CHECK(decision_of(series_of(roomy, 59, 0)) == Decision::accept);
  CHECK(decision_of(series_of({.p_min = 0.5, .time_limits = {{95, 999ms}}}, 59, 0)) ==
        Decision::reject);
}

TEST_CASE("an accept must survive the errors that the guest may have caused") {
  for (const ErrorCause cause : {ErrorCause::unproven, ErrorCause::host, ErrorCause::stand}) {
    Tally tally({.p_min = 0.99}, {.runs = 299});
    RunRecord error = record(1, Verdict::error, 0s);
    error.outcome.error_cause = cause;
    tally.add(error);
    for (uint64_t run = 1; run <= 299; ++run)
      tally.add(record(run, Verdict::pass));
    CHECK(tally.evidence().counted.trials.total() == 299);
    CHECK(decision_of(tally) ==
          (cause == ErrorCause::unproven ? Decision::inconclusive : Decision::accept));
  }
}

TEST_CASE("a run that a deadline ended is not within a time limit") {
  for (const Duration deadline : {500ms, 3000ms}) {
    Tally tally({.p_min = 0.5, .time_limits = {{95, 2s}}}, {.runs = 400});
    for (uint64_t run = 1; run <= 400; ++run)
      tally.add(run % 8 == 0 ? record(run, Verdict::fail, deadline) : record(run, Verdict::pass));
    CHECK(decision_of(tally) == (deadline > 2s ? Decision::reject : Decision::inconclusive));
  }
}

TEST_CASE("a lower bound on a time is no time") {
  Tally tally({.time_limits = {{50, 2s}}}, {.runs = 100});
  for (uint64_t run = 1; run <= 100; ++run) {
    RunRecord untimed = record(run, Verdict::pass);
    untimed.outcome.time_exact = false;
    tally.add(untimed);
  }
  CHECK(decision_of(tally) == Decision::inconclusive);
}

TEST_CASE("a property that no run exercised stands in the way, unless it is optional") {
  CHECK(decision_of(series_of({.properties = {"order"}}, 5, 0)) == Decision::inconclusive);
  CHECK(decision_of(series_of({.properties = {"order"}}, 5, 1)) == Decision::reject);
  CHECK(decision_of(series_of({.properties = {"order"}, .optional_properties = {"order"}}, 5, 0)) ==
        Decision::accept);
}

TEST_CASE("what damage may have taken counts as failed") {
  for (const uint64_t runs : {299, 900}) {
    Tally tally = series_of({.p_min = 0.99}, runs, 0);
    tally.add(Damage{2});
    CHECK(decision_of(tally) == (runs == 900 ? Decision::accept : Decision::inconclusive));
  }
}

TEST_CASE("runs count once, and in launch order") {
  Tally tally({.p_min = 0.99}, {.runs = 400});
  for (uint64_t run = 2; run <= 400; ++run)
    tally.add(record(run, Verdict::pass));
  CHECK(tally.evidence().counted.trials.total() == 0);
  CHECK(tally.evidence().method == Method::anytime);
  CHECK_FALSE(tally.add(record(7, Verdict::fail)));
  tally.add(record(1, Verdict::pass));
  CHECK(tally.evidence().counted.trials.passed == 400);
  CHECK(tally.evidence().method == Method::clopper_pearson);
}

/// 400 runs until decided, in which `failed` are panics that ended before all the others.
Tally until_decided(const Gate& gate, const std::set<uint64_t>& failed) {
  Tally tally(gate, {.until_decided = true});
  for (const uint64_t run : failed) {
    RunRecord panic = record(run, Verdict::fail);
    panic.outcome.failure_class = FailureClass::panic;
    tally.add(panic);
  }
  for (uint64_t run = 1; run <= 400; ++run)
    tally.add(record(run, Verdict::pass));
  return tally;
}

TEST_CASE("the first prefix that decides is the result") {
  const Tally sound = until_decided({.p_min = 0.99}, {});
  CHECK(sound.last_counted() == 377);
  CHECK(decision_of(sound) == Decision::accept);
  Tally flaky({.p_min = 0.99}, {.until_decided = true});
  for (uint64_t run = 1; run <= 400; ++run)
    flaky.add(record(run, run % 20 == 0 ? Verdict::fail : Verdict::pass));
  CHECK(flaky.last_counted() == 180);
  CHECK(decision_of(flaky) == Decision::reject);
}

TEST_CASE("a failure past the deciding run is judged") {
  CHECK(decision_of(until_decided({.p_min = 0.99}, {378})) == Decision::inconclusive);
  CHECK(decision_of(until_decided({.p_min = 0.99, .never = {FailureClass::panic}}, {400})) ==
        Decision::reject);
  Tally late = until_decided({.p_min = 0.99}, {});
  late.add(record(401, Verdict::fail));
  CHECK_FALSE(late.decided());
  CHECK(decision_of(late) == Decision::inconclusive);
}

/// The share of campaigns that stop with an accept, when a bad run, one in 20, ends 8 runs late.
template <class Make>
double false_acceptance(const Gate& gate, Make make) {
  constexpr int campaigns = 1500;
  Random random(4);
  int accepted = 0;
  for (int campaign = 0; campaign < campaigns; ++campaign) {
    Tally tally(gate, {.until_decided = true});
    std::map<uint64_t, RunRecord> hanging;
    for (uint64_t run = 1; run <= 600 && !tally.decided(); ++run) {
      if (random.uniform() < 0.05)
        hanging.emplace(run + 8, make(run));
      else
        tally.add(record(run, Verdict::pass));
      if (const auto late = hanging.extract(run))
        tally.add(late.mapped());
    }
    accepted += decision_of(tally) == Decision::accept ? 1 : 0;
  }
  return static_cast<double>(accepted) / campaigns;
}

TEST_CASE("stopping when decided accepts a borderline image at most alpha of the time") {
  const double by_rate =
      false_acceptance({.p_min = 0.95}, [](uint64_t run) { return record(run, Verdict::fail); });
  const double by_time =
      false_acceptance({.p_min = 0.5, .time_limits = {{95, 2s}}},
                       [](uint64_t run) { return record(run, Verdict::pass, 3s); });
  // The lower limit shows that the simulation can accept at all.
  CHECK((by_rate > 0.01 && by_rate <= 0.05));
  CHECK((by_time > 0.01 && by_time <= 0.05));
}

TEST_CASE("a known bug is no trial, and has a rate of its own") {
  const Gate gate{.p_min = 0.9, .known = {{"probe", "BUG-1", 0.1}}};
  for (const uint64_t every : {20, 2}) {
    Tally tally(gate, {.runs = 200});
    for (uint64_t run = 1; run <= 200; ++run) {
      RunRecord next = record(run, run % every == 0 ? Verdict::fail : Verdict::pass);
      next.outcome.ended_by_known = run % every == 0;
      next.outcome.known.resize(run % every == 0 ? 1 : 0);
      tally.add(next);
    }
    CHECK(tally.evidence().counted.trials.failed == 0);
    CHECK(tally.evidence().counted.set_apart == 200 / every);
    CHECK(decision_of(tally) == (every == 20 ? Decision::accept : Decision::reject));
  }
}

TEST_CASE("a shown bound is never rounded across the gate") {
  CHECK(format_probability(0.994026) == "0.9940");
  CHECK(format_probability(0.989996, 0.99) == "0.989996");
}

TEST_CASE("campaigns take turns, retries go first, and a gap is filled after the time is up") {
  Schedule schedule;
  schedule.add_campaign({.runs = 3}, {.prefix = 1}, {});
  schedule.add_campaign({.duration = 10s}, {.later = {2}, .furthest = 2}, 10s);
  CHECK(schedule.next(0s) == RunAttempt{0, 2});
  CHECK(schedule.next(0s) == RunAttempt{1, 1});
  schedule.retry({0, 2, 2});
  CHECK(schedule.next(0s) == RunAttempt{0, 2, 2});
  CHECK(schedule.next(0s) == RunAttempt{0, 3});
  CHECK_FALSE(schedule.next(0s));
}

} // namespace
} // namespace bootfarm
