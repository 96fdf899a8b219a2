#include "models/campaign/merge.hpp"

#include "models/statistics/random.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

constexpr Duration hang_time = 60s;

/// A machine that boots one run after another, each in a second unless it hangs.
struct SimulatedShard {
  Tally tally;
  Shard shard;
  uint64_t launched = 0;
  RunRecord in_flight = scripted::record(0, Verdict::pass);

  void run_until(Duration now, double failure_rate, Random& random) {
    while (in_flight.ended <= now) {
      if (launched > 0)
        tally.add(in_flight);
      const Duration start = in_flight.ended;
      const bool hangs = random.uniform() < failure_rate;
      in_flight = scripted::record(shard.run_at(++launched), hangs ? Verdict::fail : Verdict::pass);
      in_flight.launched = start;
      in_flight.ended = start + (hangs ? hang_time : 1s);
    }
  }
};

struct Night {
  Gate gate{.p_min = 0.9};
  std::vector<Manifest> parts;
  std::vector<SimulatedShard> shards;

  explicit Night(Duration longest_run) {
    for (uint64_t index = 0; index < 8; ++index)
      parts.push_back({.plan = {.duration = 8h, .shard = {index, 8}}, .longest_run = longest_run});
    for (size_t i = 0; i < parts.size(); ++i)
      shards.push_back(
          {longest_run > 0s ? tally_for_merge(gate, parts, i) : Tally(gate, parts[i].plan),
           parts[i].plan.shard});
  }

  Evidence evidence() const {
    Merge merge(gate, Scope::campaign);
    for (size_t i = 0; i < parts.size(); ++i)
      merge.add(parts[i], shards[i].tally);
    return merge.evidence();
  }
};

/// The share of nights in which a watcher who keeps looking sees a borderline image accepted.
double accepted_while_live(Duration longest_run) {
  constexpr int nights = 400;
  Random random(8);
  int accepted = 0;
  for (int i = 0; i < nights; ++i) {
    Night night(longest_run);
    bool seen = false;
    for (Duration now = 10s; now <= 10min && !seen; now += 10s) {
      for (SimulatedShard& shard : night.shards)
        shard.run_until(now, 0.1, random);
      seen = decide(night.gate, night.evidence()) == Decision::accept;
    }
    accepted += seen ? 1 : 0;
  }
  return static_cast<double>(accepted) / nights;
}

TEST_CASE("live shards accept a borderline image at most alpha of the time") {
  const double sound = accepted_while_live(hang_time);
  const double by_prefixes = accepted_while_live(0s);
  MESSAGE("false acceptance: ", sound, "; by finished prefixes: ", by_prefixes);
  CHECK(sound <= 0.05);
  CHECK(by_prefixes > 0.5);
}

TEST_CASE("a dead shard costs its own last runs and none of the others'") {
  Night night(hang_time);
  Random random(1);
  for (SimulatedShard& shard : night.shards) {
    const bool dies = shard.shard.index == 3;
    shard.run_until(dies ? 100s : 1000s, 0, random);
    if (!dies)
      shard.tally.add(StopRecord{StopReason::finished, 1000s});
  }
  // The runs launched at 0 to 40 s count, by its last record at 100 s.
  CHECK(night.evidence().counted.trials.passed == 7 * 1000 + 41);
  CHECK(night.evidence().seen.trials.passed == 7 * 1000 + 100);
  CHECK_FALSE(night.evidence().complete);
  CHECK(decide(night.gate, night.evidence()) == Decision::accept);
}

TEST_CASE("a shard that was interrupted did not end in order") {
  Night night(hang_time);
  Random random(1);
  night.shards[0].run_until(100s, 0, random);
  night.shards[0].tally.add(StopRecord{StopReason::interrupted, 130s});
  CHECK(night.evidence().counted.trials.passed == 71);
}

TEST_CASE("each run belongs to exactly one shard") {
  for (const uint64_t count : {1, 3, 7}) {
    std::multiset<uint64_t> runs;
    for (uint64_t index = 0; index < count; ++index) {
      const Plan plan{.runs = 5, .shard = {index, count}};
      for (uint64_t place = 1; place <= plan.own_runs(); ++place)
        runs.insert(plan.shard.run_at(place));
    }
    CHECK(runs == std::multiset<uint64_t>{1, 2, 3, 4, 5});
  }
}

} // namespace
} // namespace bootfarm
