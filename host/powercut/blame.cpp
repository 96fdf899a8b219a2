#include "host/powercut/blame.hpp"

#include "host/disks/file_system.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

// More would not be read, and the smallest state seldom has as many.
constexpr size_t most_blamed = 16;

/// The disks of one state, as raw copies that are made when they are first looked at.
class StateFiles {
public:
  StateFiles(const RecordedDisks& recorded, const std::vector<DiskFile>& bases, CrashState state)
      : recorded_(&recorded), bases_(&bases), state_(std::move(state)) {}

  /// The innermost partition or file system that a write begins in.
  std::optional<Partition> partition_of(const Recording::Write& write) {
    const uint64_t offset = write.sector * sector_bytes;
    const auto& partitions = copy_of(write.disk).partitions;
    const auto found = std::find_if(partitions.rbegin(), partitions.rend(), [&](const auto& one) {
      return offset >= one.offset && offset < one.offset + one.bytes &&
             (one.number > 0 || !one.file_system.empty());
    });
    return found == partitions.rend() ? std::nullopt : std::optional(*found);
  }

  const FileMap& map_of(size_t disk, const Partition& partition) {
    Copy& copy = copy_of(disk);
    const auto [map, is_new] = copy.maps.try_emplace(partition.offset);
    if (is_new)
      map->second = map_file_system(copy.file, partition);
    return map->second;
  }

private:
  struct Copy {
    Fd file = make_scratch_file();
    std::vector<Partition> partitions;
    std::map<uint64_t, FileMap> maps;
  };

  Copy& copy_of(size_t disk) {
    const auto [copy, is_new] = copies_.try_emplace(disk);
    if (is_new) {
      StateImage(*recorded_, disk, state_, bases_->at(disk))
          .save_as_raw(path_of(copy->second.file));
      copy->second.partitions = partitions_of(path_of(copy->second.file));
    }
    return copy->second;
  }

  const RecordedDisks* recorded_;
  const std::vector<DiskFile>* bases_;
  CrashState state_;
  std::map<size_t, Copy> copies_;
};

void add_name(Words& names, const std::string& name) {
  if (names.size() < most_blamed && std::ranges::count(names, name) == 0)
    names.push_back(name);
}

std::string describe_partition(const Partition& partition) {
  Words traits{partition.label, partition.file_system};
  std::erase(traits, "");
  return fmt::format(
      "{}{}",
      partition.number > 0 ? fmt::format("partition {}", partition.number) : "the whole disk",
      traits.empty() ? "" : fmt::format(" ({})", fmt::join(traits, ", ")));
}

void add_differences(Words& names, const FileMap& one, const FileMap& other) {
  // If either cannot be read, every file would seem to differ.
  if (one.extents.empty() || other.extents.empty())
    return;
  std::map<std::string, std::string> differing;
  std::set_symmetric_difference(one.files.begin(), one.files.end(), other.files.begin(),
                                other.files.end(), std::inserter(differing, differing.end()));
  for (const auto& file : differing)
    add_name(names, file.first);
}

std::vector<std::pair<uint64_t, BlamedWrite::Fate>> suspects_of(const Shrunk& shrunk,
                                                                uint64_t first) {
  using enum BlamedWrite::Fate;
  const CrashState& state = shrunk.state;
  std::vector<std::pair<uint64_t, BlamedWrite::Fate>> suspects;
  for (const auto& [from, to] : state.lost)
    for (uint64_t write = from; write < to && suspects.size() < most_blamed; ++write)
      suspects.emplace_back(write, lost);
  if (state.writes > first && !state.is_lost(state.writes - 1))
    suspects.emplace_back(state.writes - 1, state.torn_at > 0 ? torn : last);
  if (shrunk.mended_at)
    suspects.emplace_back(*shrunk.mended_at - 1, mends);
  return suspects;
}

} // namespace

void blame_writes(CutFinding& finding, const Shrunk& shrunk, const RecordedDisks& recorded,
                  const std::vector<DiskFile>& bases) {
  const Recording& recording = recorded.recording;
  const bool is_plain = shrunk.state.lost.empty() && shrunk.state.torn_at == 0;
  StateFiles broken(recorded, bases, shrunk.state);
  StateFiles sound(recorded, bases,
                   {!is_plain ? shrunk.state.writes : shrunk.mended_at.value_or(recording.first)});
  Words metadata;
  for (const auto& [number, fate] : suspects_of(shrunk, recording.first)) {
    const Recording::Write& write = recording.writes.at(number);
    BlamedWrite& blamed = finding.writes.emplace_back(
        BlamedWrite{number + 1 - recording.first, fate, recording.disks[write.disk].name, "",
                    write.sector * sector_bytes, write.sectors * sector_bytes});
    const auto partition = sound.partition_of(write);
    if (!partition)
      continue;
    blamed.partition = describe_partition(*partition);
    const std::array maps{&sound.map_of(write.disk, *partition),
                          &broken.map_of(write.disk, *partition)};
    const uint64_t offset = blamed.offset - partition->offset;
    for (const FileMap* map : maps)
      for (const FileMap::Extent& extent : map->extents)
        if (extent.offset < offset + blamed.bytes && offset < extent.offset + extent.bytes)
          add_name(blamed.owners, extent.owner);
    // Beside a lost write, the last one only tells when the cut came.
    if (fate == BlamedWrite::Fate::last && !is_plain)
      continue;
    for (const std::string& owner : blamed.owners)
      add_name(owner.starts_with('/') ? finding.files : metadata, owner);
    add_differences(finding.files, *maps[0], *maps[1]);
  }
  finding.files.insert(finding.files.end(), metadata.begin(), metadata.end());
}

} // namespace bootfarm
