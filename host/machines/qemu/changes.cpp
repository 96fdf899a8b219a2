#include "host/machines/qemu/changes.hpp"

#include <fmt/core.h>

#include "host/machines/qemu/built_guests.hpp"
#include "host/machines/qemu/guest_clock.hpp"
#include "host/machines/qemu/shim.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

void change_speed(QemuConfig& config, const Target& target, const MachineChanges& changes) {
  if (changes.disk_delay > 0s &&
      (target.clock == RunClock::host ? config.drives.empty() : !has_virtio_disk(target)))
    throw FaultNotInjectable("the target has no disk; on the guest clock it takes a virtio one");
  // The guest clock's library delays its disks by itself.
  for (QemuConfig::Drive& drive : config.drives)
    if (changes.disk_delay > 0s && target.clock == RunClock::host) {
      drive.spell_out();
      drive.options.set("throttling.iops-total",
                        std::to_string(std::max<int64_t>(1s / changes.disk_delay, 1)));
    }
  if (changes.speed_doublings == 0)
    return;
  const auto icount = std::ranges::find(config.board, "-icount");
  if (icount == config.board.end())
    throw FaultNotInjectable(
        "only the guest clock sets a CPU's speed; add --set target.clock=guest");
  *(icount + 1) = QemuOptions(*(icount + 1))
                      .set("shift", std::to_string(std::clamp(3 - changes.speed_doublings, 0, 10)))
                      .text();
}

/// QEMU's blkdebug driver fails the reads, beneath the image's format.
void spoil_reads(QemuConfig& config, const MachineChanges::BadDisk& bad) {
  uint64_t number = 0;
  const auto drive = std::ranges::find_if(config.drives, [&](const QemuConfig::Drive& one) {
    return one.is_numbered() && ++number == bad.disk;
  });
  if (drive == config.drives.end() || drive->is_bare())
    throw FaultNotInjectable(
        fmt::format("the target has no disk {} in target.disk or in a -drive", bad.disk));
  QemuOptions& options = drive->options;
  // A drive that has a bad sector already only gets one more rule.
  if (const std::string file = drive->file(); !file.empty()) {
    const std::string format = drive->format();
    std::erase_if(options.entries(),
                  [](const auto& entry) { return entry.key == "file" || entry.key == "format"; });
    options.set("driver", "raw")
        .set("file.driver", "blkdebug")
        .set("file.image.driver", format)
        .set("file.image.file.filename", file);
  }
  const auto rules = std::ranges::count(options.entries(), "read_aio", &QemuOptions::Entry::value);
  const std::string rule = fmt::format("file.inject-error.{}.", rules);
  options.set(rule + "event", "read_aio").set(rule + "errno", "5");
  if (bad.sector)
    options.set(rule + "sector", std::to_string(*bad.sector));
}

} // namespace

QemuConfig ShimImages::with_shim(const QemuConfig& config, const Target& target,
                                 const std::string& orders) {
  if (target.is_microcontroller())
    throw FaultNotInjectable("it needs Linux, and a Cortex-M board runs firmware");
  const std::scoped_lock lock(mutex_);
  Copy& copy = copies_[orders];
  if (!copy.config) {
    QemuConfig changed = config;
    install_shim(changed, fault_shim(*target.arch), orders, copy.folder.path());
    copy.config = std::move(changed);
  }
  return *copy.config;
}

QemuConfig apply_changes(const QemuConfig& config, const Target& target,
                         const MachineChanges& changes, ShimImages& images,
                         const std::function<void(QemuConfig&)>& lay_disks) {
  QemuConfig changed =
      changes.shim_orders.empty() ? config : images.with_shim(config, target, changes.shim_orders);
  changed.changed_memory_bytes = changes.memory_bytes;
  if (lay_disks)
    lay_disks(changed);
  change_speed(changed, target, changes);
  for (const auto& bad : changes.bad_disks)
    spoil_reads(changed, bad);
  return changed;
}

} // namespace bootfarm
