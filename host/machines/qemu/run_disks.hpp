#pragma once

#include "host/disks/state_image.hpp"
#include "host/machines/machine.hpp"
#include "host/machines/qemu/config.hpp"

namespace bootfarm {

/// The writable disks of one run, where QEMU's own throwaway overlays will not do: they are to be
/// kept, to outlast a power cycle, to be recorded, or to start as a power cut has left them.
class RunDisks {
public:
  /// Puts the drives on their overlays, which the first call makes. For a launch with a recorder,
  /// each drive sends its log to a descriptor, from `first_log` on. It blocks.
  void lay(QemuConfig& config, const Launch& launch, bool outlasts_qemu, int first_log);

  size_t overlays() const { return overlays_.size(); }
  /// Writes each overlay, with all beneath it, as STEM-disk-N.img.
  void save(const fs::path& stem) const;

private:
  std::vector<Fd> overlays_;
  std::vector<StateImage> states_;
};

/// Those that a recording covers, in its order.
std::vector<DiskFile> writable_disks(const QemuConfig& config);

} // namespace bootfarm
