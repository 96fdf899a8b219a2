#include "host/powercut/cut_folder.hpp"

#include "host/json_file.hpp"
#include "host/powercut/recorded_secrets.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/profile/withholding.hpp"

#include <fcntl.h>
#include <boost/endian/arithmetic.hpp>

#include <cstring>

namespace bootfarm {
namespace {

/// One write or, with no sectors, one flush. A recording may have millions, so they are not JSON.
struct WriteEntry {
  static constexpr int64_t zeros = -1;
  boost::endian::little_uint32_t disk;
  boost::endian::little_uint32_t sectors;
  boost::endian::little_uint64_t sector;
  boost::endian::little_int64_t data;
  boost::endian::little_int64_t at_ns;
};

/// It is written last, so a recording that has one is whole.
struct WritesFile {
  static constexpr int format = CutPlan::format;
  std::vector<Recording::Disk> disks;
  std::string index_sha256;
  std::string data_sha256;
  std::vector<SecretPlace> secrets;
};

} // namespace

// The members' names are the files' keys.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recording::Disk, name, has_cache, bytes, boundaries, untorn)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SecretPlace, offset, stage, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CrashState, writes, lost, torn_at, promises)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cut, kind, at, state)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Coverage, covered, all)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CutChoice, cuts, states, is_counted, coverage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BlamedWrite, number, fate, disk, partition, offset, bytes,
                                   owners)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CutFinding, run, cut, is_smallest, folder, booted_as, writes,
                                   files, stage, console_line, kept_disks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CutPlan, method, most_cuts, seed, shard, keeps_disks, labels,
                                   tears_superblocks, obstacle, begin, promised, end, choice,
                                   findings)

namespace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WritesFile, disks, index_sha256, data_sha256, secrets)

bool is_sound_state(const CrashState& state) {
  uint64_t end = 0;
  return state.writes <= limits::recorded_writes &&
         std::ranges::all_of(state.lost, [&](const CrashState::Range& range) {
           return std::exchange(end, range.second) <= range.first && range.first < range.second &&
                  range.second <= state.writes;
         });
}

WritesFile read_writes_file(const CampaignFolder& recording) {
  return read_versioned<WritesFile>(recording.path / "writes.json",
                                    [](const WritesFile& file) { return !file.disks.empty(); });
}

[[noreturn]] void refuse_damaged(const fs::path& file) {
  throw InputError(file.string() + " is damaged; restore it from a copy, or record anew");
}

} // namespace

CutFolder CutFolder::of(const CampaignFolder& campaign) {
  const CutFolder own{campaign.path};
  return own.exists() ? own : CutFolder{campaign.path / ".." / ".."};
}

bool CutFolder::exists() const {
  std::error_code unreadable;
  return fs::exists(plan_file(), unreadable);
}

CampaignFolder CutFolder::next_step() const {
  for (size_t number = 1;; ++number)
    if (const fs::path step = path / "shrinking" / std::to_string(number); !fs::exists(step))
      return {step};
}

CutPlan CutFolder::plan() const {
  const auto is_whole = [](const CutPlan& plan) {
    return plan.shard.index < plan.shard.count && plan.most_cuts <= limits::crash_states &&
           plan.choice.coverage.size() < names<CutKind>.size() &&
           std::ranges::all_of(plan.choice.cuts, is_sound_state, &Cut::state) &&
           std::ranges::all_of(
               plan.findings,
               [](const CutFinding& finding) { return is_sound_state(finding.cut.state); });
  };
  return read_versioned<CutPlan>(plan_file(), is_whole, limits::cut_plan_bytes);
}

void CutFolder::save(const CutPlan& plan) const {
  write_versioned(plan_file(), plan);
}

bool CutFolder::has_writes() const {
  return fs::exists(recording().path / "writes.json");
}

void CutFolder::save(const Recording& recording, const Fd& data,
                     const std::vector<Stage>& stages) const {
  std::vector<size_t> secret_stages = withheld_stages(this->recording().manifest().source);
  for (size_t stage = 0; stage < stages.size(); ++stage)
    if (!stages[stage].send_env.empty())
      secret_stages.push_back(stage);
  const auto secrets = copy_without_secrets(data, data_file(), stages, secret_stages);
  std::string index;
  const auto add = [&](size_t disk, uint64_t sectors, uint64_t sector, int64_t place, Duration at) {
    const WriteEntry entry{static_cast<uint32_t>(disk), static_cast<uint32_t>(sectors), sector,
                           place, at.count()};
    index.append(reinterpret_cast<const char*>(&entry), sizeof entry);
  };
  for (const Recording::Write& write : recording.writes)
    add(write.disk, write.sectors, write.sector,
        write.data ? static_cast<int64_t>(*write.data) : WriteEntry::zeros, write.at);
  for (const Recording::Flush& flush : recording.flushes)
    add(flush.disk, 0, 0, WriteEntry::zeros, flush.at);
  make_durable(open_output(data_file(), 0), data_file());
  replace_file(data_file().replace_extension("index"), index);
  write_versioned(
      data_file().replace_extension("json"),
      WritesFile{recording.disks, sha256_of_text(index), sha256_of_file(data_file()), secrets});
}

Recording CutFolder::writes(const CutPlan& plan) const {
  const WritesFile file = read_writes_file(recording());
  const fs::path index_file = data_file().replace_extension("index");
  const std::string index = read_file(index_file, limits::recorded_writes * sizeof(WriteEntry));
  if (sha256_of_text(index) != file.index_sha256)
    refuse_damaged(index_file);
  Recording recording{.disks = file.disks, .begin = plan.begin, .promised = plan.promised};
  for (size_t offset = 0; offset + sizeof(WriteEntry) <= index.size();
       offset += sizeof(WriteEntry)) {
    WriteEntry entry;
    std::memcpy(&entry, &index[offset], sizeof entry);
    if (entry.disk >= file.disks.size())
      refuse_damaged(index_file);
    const Duration at(entry.at_ns.value());
    if (entry.sectors == 0U)
      recording.flushes.push_back({entry.disk, at});
    else
      recording.writes.push_back(
          {entry.disk, entry.sector, entry.sectors,
           entry.data < 0 ? std::nullopt : std::optional<uint64_t>(entry.data), at});
  }
  for (Recording::Disk& disk : recording.disks)
    disk.untorn.resize(plan.tears_superblocks ? 0 : disk.untorn.size());
  recording.settle();
  for (const Cut& cut : plan.choice.cuts)
    if (cut.state.writes < recording.first || cut.state.writes > recording.writes.size())
      refuse_damaged(plan_file());
  return recording;
}

std::shared_ptr<const RecordedDisks> CutFolder::disks(const CutPlan& plan,
                                                      ProfileSource source) const {
  const WritesFile file = read_writes_file(recording());
  if (sha256_of_file(data_file()) != file.data_sha256)
    refuse_damaged(data_file());
  const auto disks = std::make_shared<RecordedDisks>(
      RecordedDisks{writes(plan), fs::absolute(data_file()),
                    sha256_of_text(file.index_sha256 + file.data_sha256)});
  if (!file.secrets.empty()) {
    source.cut = CutMethod::none;
    Profile profile = read_profile(source);
    read_secrets(profile, true);
    disks->copy = copy_with_secrets(data_file(), file.secrets, profile.stages);
    disks->data_file = path_of(disks->copy);
  }
  return disks;
}

void CutFolder::load_into(Experiment& experiment, const CutPlan& plan) const {
  const bool is_live = plan.method == CutMethod::live;
  std::vector<RunSpec> specs;
  specs.reserve(plan.choice.cuts.size());
  for (const Cut& cut : plan.choice.cuts)
    specs.push_back(is_live ? RunSpec{.cut_after = cut.at} : RunSpec{.state = cut.state});
  experiment.planned = std::make_shared<const std::vector<RunSpec>>(std::move(specs));
  if (!is_live && plan.obstacle.empty() && !experiment.recording)
    experiment.recording = disks(plan, experiment.source);
  // Only shards that boot parts of one list of cuts may be merged.
  experiment.ingredients["cuts"] =
      "sha256:" + sha256_of_text(nlohmann::json(plan.choice.cuts).dump() +
                                 (experiment.recording ? experiment.recording->sha256 : ""));
}

} // namespace bootfarm
