#include "models/campaign/tally.hpp"
#include "models/run/divergence.hpp"
#include "parsers/console/stamp_clock.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

StreamItem bytes_at(Duration time, std::string text) {
  return {StreamItem::Kind::bytes, {time}, std::move(text)};
}

TEST_CASE("an accept needs half of the executions to be distinct") {
  for (const uint64_t distinct : {4, 5}) {
    Tally tally({}, {.runs = 10});
    for (uint64_t run = 1; run <= 10; ++run) {
      RunRecord record = scripted::record(run, Verdict::pass);
      record.is_repeat = run > distinct;
      tally.add(record);
    }
    CHECK(tally.evidence().counted.finished() == 10);
    CHECK(decide(tally.gate(), tally.evidence()) ==
          (distinct == 5 ? Decision::accept : Decision::inconclusive));
  }
}

TEST_CASE("consoles differ by their lines and times, and not by their reads") {
  const Stream original{bytes_at(1s, "one\ntw"), bytes_at(2s, "o\n")};
  CHECK_FALSE(find_divergence(original, {bytes_at(1s, "one\n"), bytes_at(2s, "two\n")}, true));
  const Stream later{bytes_at(1s, "one\n"), bytes_at(3s, "two\n")};
  CHECK_FALSE(find_divergence(original, later, false));
  CHECK(find_divergence(original, later, true).value().line == 2);
  CHECK_FALSE(find_divergence(original, {bytes_at(1s, "one\n")}, false).value().replay);
}

TEST_CASE("a polled clock ticks only once the guest has surely passed the time") {
  StampClock clock;
  Stream stream;
  clock.add_output("[    2.000000] hello\n", stream);
  CHECK(stream.back().stamp.at == 2s);
  clock.wake_at(5s);
  clock.add_reading(100s, stream);
  // Two readings that are 3 s apart may be just over 2 s apart in truth.
  clock.add_reading(103s, stream);
  CHECK(stream.size() == 1);
  clock.add_reading(104s, stream);
  CHECK(stream.back() == StreamItem{StreamItem::Kind::tick, {5s}});
}

} // namespace
} // namespace bootfarm
