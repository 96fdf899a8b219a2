#include "models/campaign/tally.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

/// A campaign of one run, which is launched as often as a test says.
struct OneRun {
  Tally tally{{}, {.runs = 1}};

  void launch(bool is_repeatable = false) {
    tally.add(LaunchRecord{1, tally.elapsed(), tally.elapsed() + 10ms, is_repeatable});
  }

  /// Whether the run has its verdict now.
  bool end(Verdict result, Duration lasted, ErrorCause cause = {}) {
    RunRecord next = scripted::record(1, result, lasted);
    next.outcome.error_cause = cause;
    next.launched = tally.elapsed();
    next.ended = next.launched + lasted;
    next.lasted = lasted;
    tally.add(next);
    return tally.has(1);
  }

  bool attempt(Verdict result, Duration lasted, ErrorCause cause = {}) {
    launch();
    return end(result, lasted, cause);
  }

  Decision decision() const { return decide(tally.gate(), tally.evidence()); }
};

TEST_CASE("a launch that was cut short is repeated until one has lasted as long") {
  for (const ErrorCause cause : {ErrorCause::stopped, ErrorCause::unwatched, ErrorCause::host}) {
    OneRun run;
    CHECK_FALSE(run.attempt(Verdict::error, 2s, cause));
    CHECK_FALSE(run.attempt(Verdict::pass, 2s - 1ns));
    CHECK(run.decision() == Decision::inconclusive);
    CHECK(run.attempt(Verdict::pass, 2s));
    CHECK(run.tally.everything().trials.passed == 1);
    CHECK(run.decision() == Decision::accept);
  }
}

TEST_CASE_FIXTURE(OneRun, "a repeat that fails counts, however soon") {
  attempt(Verdict::error, 2s, ErrorCause::stopped);
  CHECK(attempt(Verdict::fail, 1s));
  CHECK(decision() == Decision::reject);
}

TEST_CASE_FIXTURE(OneRun, "a cut launch that no repeat outlasts counts against an accept") {
  attempt(Verdict::error, 30s, ErrorCause::stopped);
  for (unsigned repeat = 1; repeat <= limits::repeats_of_cut; ++repeat)
    CHECK(attempt(Verdict::pass, 1s) == (repeat == limits::repeats_of_cut));
  CHECK(tally.evidence().doubts() == 1);
  CHECK(decision() == Decision::inconclusive);
}

TEST_CASE_FIXTURE(OneRun, "a kill cuts a launch between the last entry and the next that was due") {
  launch();
  tally.add(PulseRecord{4s, 6s});
  CHECK(tally.has_open_launches());
  tally.add(StopRecord{StopReason::killed, 4s});
  CHECK_FALSE(attempt(Verdict::pass, 4s - 1ns));
  CHECK(attempt(Verdict::pass, 6s));
}

TEST_CASE_FIXTURE(OneRun, "a stand's own failure asks for no longer repeat") {
  attempt(Verdict::error, 30s, ErrorCause::stand);
  CHECK(attempt(Verdict::pass, 1s));
  CHECK(decision() == Decision::accept);
}

TEST_CASE_FIXTURE(OneRun, "nor does a run that goes the same way each time") {
  launch(true);
  end(Verdict::error, 30s, ErrorCause::stopped);
  CHECK(attempt(Verdict::pass, 1s));
  CHECK(decision() == Decision::accept);
}

TEST_CASE_FIXTURE(OneRun, "a launch whose verdict may lie in a damaged stretch is not made good") {
  launch();
  tally.add(Damage{});
  tally.add(StopRecord{StopReason::finished});
  CHECK(attempt(Verdict::pass, 1s));
  CHECK(decision() == Decision::inconclusive);
}

} // namespace
} // namespace bootfarm
