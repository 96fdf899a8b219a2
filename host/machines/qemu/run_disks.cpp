#include "host/machines/qemu/run_disks.hpp"

#include <fmt/core.h>

#include "host/disks/write_recorder.hpp"

namespace bootfarm {
namespace {

void log_writes(QemuOptions& options, const Fd& overlay, int log) {
  // Flushes have to reach the log, whatever the profile does to spare the host.
  const bool writes_through =
      options.get("cache") == "writethrough" || options.get("cache") == "directsync";
  options.erase({"file", "format", "cache", "cache.no-flush", "discard", "detect-zeroes"})
      .set("cache", writes_through ? "writethrough" : "writeback")
      .set("driver", "blklogwrites")
      .set("file.driver", "qcow2")
      .set("file.cache.no-flush", "on")
      .set("file.file.filename", path_of(overlay))
      // Each update would flush the log, which is taken for a flush of the guest's.
      .set("log-super-update-interval", std::to_string(UINT32_MAX))
      .set("log.driver", "nbd")
      .set("log.server.type", "fd")
      .set("log.server.str", std::to_string(log));
}

} // namespace

std::vector<DiskFile> writable_disks(const QemuConfig& config) {
  std::vector<DiskFile> disks;
  for (const QemuConfig::Drive& drive : config.drives)
    if (drive.is_writable())
      disks.push_back({drive.file(), drive.format()});
  return disks;
}

void RunDisks::lay(QemuConfig& config, const Launch& launch, bool outlasts_qemu, int first_log) {
  const auto& state = launch.spec.state;
  if (!state && !outlasts_qemu && !launch.recorder)
    return;
  const bool is_first = overlays_.empty();
  const auto bases = writable_disks(config);
  std::vector<Recording::Disk> recorded;
  for (size_t disk = 0; QemuConfig::Drive & drive : config.drives) {
    if (!drive.is_writable())
      continue;
    drive.spell_out();
    QemuOptions& options = drive.options.erase({"aio", "cache.direct"});
    if (!state && is_first)
      overlays_.push_back(make_overlay(bases[disk]));
    recorded.push_back({.has_cache = config.has_cache(drive)});
    if (state)
      states_.emplace_back(*launch.recording, disk, *state, bases[disk])
          .describe(options.erase({"file", "format", "cache"}));
    else if (launch.recorder)
      log_writes(options, overlays_[disk], first_log + static_cast<int>(disk));
    else
      options.set("file", path_of(overlays_[disk])).set("format", "qcow2").set("cache", "unsafe");
    options.set("snapshot", state ? "on" : "off");
    ++disk;
  }
  if (!launch.recorder)
    return;
  // Writes that QEMU has merged could no longer be lost one by one.
  config.add({"-global", "virtio-blk-device.request-merging=off"});
  if (is_first)
    launch.recorder->begin(std::move(recorded));
}

void RunDisks::save(const fs::path& stem) const {
  for (size_t disk = 0; disk < overlays_.size(); ++disk) {
    const std::string file = fmt::format("{}-disk-{}.img", stem.string(), disk + 1);
    copy_as_raw(path_of(overlays_[disk]), "qcow2", file + ".partial");
    fs::rename(file + ".partial", file);
  }
}

} // namespace bootfarm
