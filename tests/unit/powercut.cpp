#include "models/powercut/cut_choice.hpp"
#include "models/powercut/shrinking.hpp"
#include "models/statistics/random.hpp"
#include "parsers/advice/markers.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

/// A recording whose sectors each hold one letter.
struct SmallLog {
  Recording recording;
  std::string data;
  std::vector<std::string> bases;
  Duration now{};

  explicit SmallLog(const std::vector<bool>& caches, size_t sectors = 5) {
    for (const bool has_cache : caches) {
      recording.disks.push_back({.has_cache = has_cache});
      bases.emplace_back(sectors, 'a');
    }
  }

  void write(size_t disk, uint64_t sector, const std::string& letters) {
    recording.writes.push_back({disk, sector, letters.size(), data.size(), now += 1ms});
    data += letters;
  }
  void flush(size_t disk) { recording.flushes.push_back({disk, now += 1ms}); }
  void promise() { recording.promised.push_back(now += 1ms); }

  CrashStates states() {
    recording.settle();
    const auto sectors = [](std::string_view letters) {
      std::string bytes;
      for (const char letter : letters)
        bytes.append(sector_bytes, letter);
      return bytes;
    };
    return {recording,
            {[&](uint64_t sector, uint64_t count) { return sectors(data.substr(sector, count)); },
             [&](size_t disk, uint64_t sector, uint64_t count) {
               return sectors(bases[disk].substr(sector, count));
             }}};
  }

  using Disks = std::vector<std::string>;

  void apply(Disks& disks, uint64_t number, uint64_t sectors = 0) const {
    const Recording::Write& one = recording.writes[number];
    sectors = sectors > 0 ? sectors : one.sectors;
    disks[one.disk].replace(one.sector, sectors, data, one.data.value(), sectors);
  }

  Disks disks_of(const CrashState& state) const {
    Disks disks = bases;
    for (uint64_t number = 0; number < state.writes; ++number)
      if (!state.is_lost(number))
        apply(disks, number, number + 1 == state.writes ? state.torn_at : 0);
    return disks;
  }

  /// By the definition: a write is safe once a flush of its disk has followed it.
  bool is_safe(uint64_t number, Duration cut) const {
    const Recording::Write& one = recording.writes[number];
    return one.at < recording.begin || !recording.disks[one.disk].has_cache ||
           std::ranges::any_of(
               recording.flushes,
               [&](const Recording::Flush& flush) {
                 return flush.disk == one.disk && flush.at > one.at && flush.at <= cut;
               });
  }

  /// The disks with the writes in `subset`, whose last is there whole and torn in each way.
  std::vector<Disks> disks_with(uint64_t subset, Duration cut) const {
    std::vector<Disks> all{bases};
    for (uint64_t number = 0; number < recording.writes.size(); ++number) {
      const Recording::Write& one = recording.writes[number];
      const bool is_there = (subset >> number & 1U) != 0;
      if (one.at > cut ? is_there : !is_there && is_safe(number, cut))
        return {};
      if (subset >> number == 1 && one.at >= recording.begin &&
          (!is_safe(number, cut) || one.at == cut))
        for (uint64_t sectors = 1; sectors < one.sectors; ++sectors)
          if (recording.disks[one.disk].untorn != std::vector{one.sector + sectors})
            apply(all.emplace_back(Disks(all.front())), number, sectors);
      if (is_there)
        apply(all.front(), number);
    }
    return all;
  }

  /// Every content that any cut leaves, with the most promises that were made by such a cut.
  std::map<Disks, size_t> brute_force() const {
    std::map<Disks, size_t> all;
    for (Duration cut = recording.begin; cut <= now + 1ms; cut += 500us)
      for (uint64_t subset = 0; subset < uint64_t{1} << recording.writes.size(); ++subset)
        for (const Disks& disks : disks_with(subset, cut))
          all[disks] = std::max<size_t>(
              all[disks],
              std::ranges::count_if(recording.promised, [&](auto at) { return at <= cut; }));
    return all;
  }
};

SmallLog random_log(Random& random) {
  SmallLog log({random.below(4) > 0, random.below(2) > 0});
  log.recording.disks[0].untorn = {random.below(10)};
  const uint64_t before = random.below(3);
  for (uint64_t step = 0; step < 12 && log.recording.writes.size() < 7; ++step) {
    if (step == before)
      log.recording.begin = log.now + 500us;
    std::string letters;
    for (uint64_t count = 1 + random.below(3); count > 0; --count)
      letters += static_cast<char>('a' + random.below(3));
    if (const uint64_t kind = step == before ? 9 : random.below(8); kind < 2)
      log.flush(kind);
    else if (kind == 2 && step > before)
      log.promise();
    else
      log.write(random.below(2), random.below(3), letters);
  }
  return log;
}

TEST_CASE("the states of small random logs are those that brute force finds") {
  Random random(19);
  for (uint64_t trial = 0; trial < 300; ++trial) {
    CAPTURE(trial);
    SmallLog log = random_log(random);
    const CrashStates states = log.states();
    const auto expected = log.brute_force();

    const CutChoice all = choose_cuts(states, 10'000, trial);
    std::map<SmallLog::Disks, size_t> found;
    for (const Cut& cut : all.cuts)
      found[log.disks_of(cut.state)] = cut.state.promises.size();
    REQUIRE(found == expected);
    CHECK(all.cuts.size() == expected.size());
    CHECK((all.is_counted && all.states == expected.size()));

    std::set<SmallLog::Disks> sampled;
    for (const Cut& cut : choose_cuts(states, 5, trial).cuts)
      sampled.insert(log.disks_of(cut.state));
    CHECK(sampled.size() == std::min<size_t>(5, expected.size()));
    uint64_t listed = 0;
    states.for_each([&](const CrashState& /*state*/) { ++listed; });
    CHECK(listed == states.count());
  }
}

TEST_CASE("a sample spends its boots on a boot record, and few on bulk data or a busy journal") {
  SmallLog log({true}, 500'000);
  log.recording.disks[0].boundaries = {2048, 20'000};
  for (uint64_t i = 0; i < 400; ++i) {
    log.write(0, 2048 + 4 * i, "jjjj");
    log.flush(0);
  }
  log.write(0, 100, "bbb");
  log.flush(0);
  const uint64_t record = log.recording.writes.size();
  for (uint64_t i = 0; i < 400; ++i)
    log.write(0, 20'000 + 1000 * i, std::string(1000, 'x'));
  const CrashStates states = log.states();
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const CutChoice choice = choose_cuts(states, 20, seed);
    CHECK((choice.cuts.size() == 20 && !choice.is_counted));
    CHECK(std::ranges::any_of(choice.cuts, [&](const Cut& cut) {
      return cut.state.writes == record && cut.state.torn_at > 0;
    }));
    CHECK(std::ranges::count(choice.cuts, CutKind::bulk, &Cut::kind) < 4);
    for (const Cut& cut : choice.cuts)
      CHECK((cut.state.lost.empty() || cut.state.lost.front().first >= record));
  }
}

template <class Fails>
Shrunk shrink_by(const CrashStates& states, const CrashState& failed, Fails fails) {
  return shrink(states, failed, {}, [&](const std::vector<CrashState>& some) {
    std::vector<ShrinkResult> results(some.size(), ShrinkResult::passed);
    for (size_t i = 0; i < some.size(); ++i)
      if (fails(some[i]))
        results[i] = ShrinkResult::failed_alike;
    return results;
  });
}

TEST_CASE("a failure is shrunk to the writes that it needs") {
  SmallLog log({true}, 100);
  std::vector<uint64_t> many;
  for (uint64_t i = 0; i < 40; ++i) {
    log.write(0, 2 * i, "bb");
    many.push_back(i);
  }
  many.resize(30);
  const CrashStates states = log.states();

  const Shrunk two = shrink_by(states, states.make(35, many, 1), [](const CrashState& state) {
    return state.is_lost(7) && state.is_lost(21);
  });
  CHECK(two.state == states.make(35, std::vector<uint64_t>{7, 21}));
  CHECK((two.is_smallest && !two.mended_at));

  const Shrunk window = shrink_by(states, states.make(35, many), [](const CrashState& state) {
    return state.writes >= 12 && state.writes < 38;
  });
  CHECK(window.state == states.make(12));
  CHECK(window.mended_at == 38);

  const Shrunk all = shrink_by(states, states.make(35, many),
                               [](const CrashState& state) { return state.lost_count() == 30; });
  CHECK((all.state.lost_count() == 30 && !all.is_smallest));
}

TEST_CASE("live cuts fall one into each stretch, and a seed repeats them") {
  auto cuts = choose_moments(10s, 10, 3).cuts;
  CHECK(std::ranges::equal(cuts, choose_moments(10s, 10, 3).cuts, {}, &Cut::at, &Cut::at));
  std::ranges::sort(cuts, {}, &Cut::at);
  for (int64_t second = 0; const Cut& cut : cuts)
    CHECK(cut.at / 1s == second++);
}

TEST_CASE("the last line before a cut is one that had begun by then") {
  const Stream console{{StreamItem::Kind::bytes, {1ms}, "writing\nsaved"},
                       {StreamItem::Kind::bytes, {3ms}, "\nidle\n"}};
  CHECK(plain_lines(console, UINT64_MAX, 2ms) == Words{"writing", "saved"});
}

} // namespace
} // namespace bootfarm
