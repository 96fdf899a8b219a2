#include "host/campaign/journal.hpp"

#include <fcntl.h>

#include "host/campaign/console_codec.hpp"
#include "models/statistics/random.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

struct Journal {
  ScratchFolder scratch;
  std::string bytes;
  std::vector<size_t> ends;
  std::vector<uint64_t> runs;
  uint64_t lost = 0;

  Journal() {
    for (uint64_t run = 1; run <= 3; ++run) {
      bytes += encode_entry(scripted::record(run, Verdict::fail));
      ends.push_back(bytes.size());
    }
  }

  JournalScan read(const std::string& content) {
    const fs::path file = scratch.path() / "journal";
    write_at(open_output(file, O_CREAT | O_TRUNC), 0, content, file);
    runs.clear();
    lost = 0;
    return read_journal(file, {}, [&](const JournalEntry& entry) {
      if (const auto* damage = std::get_if<Damage>(&entry))
        lost += damage->verdicts;
      else
        runs.push_back(std::get<RunRecord>(entry).run);
    });
  }
};

TEST_CASE_FIXTURE(Journal, "a tail torn at any byte is dropped, and is no damage") {
  for (size_t size = 0; size <= bytes.size(); ++size) {
    CHECK(read(bytes.substr(0, size)).damage.empty());
    CHECK(runs.size() == std::ranges::upper_bound(ends, size) - ends.begin());
  }
  CHECK(read(bytes + std::string(4096, '\0')).damage.empty());
}

TEST_CASE_FIXTURE(Journal, "a flipped byte is reported, and costs one entry") {
  for (size_t place = 0; place < bytes.size(); ++place) {
    std::string damaged = bytes;
    damaged[place] ^= 0x10;
    CAPTURE(place);
    CHECK(read(damaged).damage.size() == 1);
    CHECK(runs.size() == 2);
    CHECK(lost >= 1);
  }
}

TEST_CASE("a launch keeps its run's specification, and a finding its kind by name") {
  const Profile profile = scripted::profile(
      "[[fault]]\nname = 'disk-error'\nsector = 7\n[[fault]]\nname = 'pid1-delay'\ndelay = '2s'");
  RunRecord record = scripted::record(1, Verdict::fail);
  record.outcome.findings = {{FindingKind::rcu_stall}};
  const std::string bytes =
      encode_entry(LaunchRecord{.run = 1, .spec = RunSpec::draw(profile.faults, 9)}) +
      encode_entry(record);
  CHECK_HAS(bytes, "rcu_stall");
  const ScratchFolder scratch;
  replace_file(scratch.path() / "journal", bytes);
  std::vector<JournalEntry> entries;
  read_journal(scratch.path() / "journal", {},
               [&](const JournalEntry& entry) { entries.push_back(entry); });
  const RunSpec& spec = std::get<LaunchRecord>(entries.at(0)).spec;
  CHECK(spec.seed == 9);
  CHECK(describe(spec.faults.at(0), {}) == "disk-error:disk=1,sector=7");
  CHECK(describe(spec.faults.at(1), {}) == "pid1-delay:delay=2s");
  CHECK(spec.changes.shim_orders == "1 hold 2000\n");
  CHECK(spec.changes.bad_disks.at(0).sector == 7U);
  CHECK(std::get<RunRecord>(entries.at(1)).outcome.findings == record.outcome.findings);
}

TEST_CASE("a stored stream comes back as it was, or is refused") {
  Random random(5);
  Stream stream;
  ConsoleRecorder recorder;
  for (int item = 0; item < 5000; ++item) {
    stream.push_back({static_cast<StreamItem::Kind>(random.below(3)),
                      {item * 1ms, random.below(2) * 1s},
                      std::string(random.below(300), static_cast<char>(item))});
    recorder.add(stream.back());
  }
  std::string packed = recorder.finish();
  const ScratchFolder scratch;
  const auto read_back = [&] {
    replace_file(scratch.path() / "consoles", packed);
    Stream read;
    read_console(scratch.path() / "consoles", {0, packed.size()},
                 [&](const Stream& block) { read.insert(read.end(), block.begin(), block.end()); });
    return read;
  };
  CHECK(read_back() == stream);
  packed[packed.size() / 2] ^= 1;
  CHECK_THROWS_AS(read_back(), InputError);
}

} // namespace
} // namespace bootfarm
