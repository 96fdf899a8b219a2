#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/machine.hpp"
#include "models/names.hpp"
#include "models/profile/architecture.hpp"

namespace bootfarm {

enum class DiskInterface : uint8_t { virtio, virtio_mmio, sd, flash, mtd, ide };

template <>
inline constexpr auto names<DiskInterface> = spellings("virtio", "virtio-mmio", "sd", "flash",
                                                       "mtd", "ide");

/// What a run's times and deadlines are measured by.
enum class RunClock : uint8_t {
  host,
  guest,
  /// Stands in for the guest clock on a QEMU that hides its symbols: kernel stamps, and polling.
  guest_polled,
};

template <>
inline constexpr auto names<RunClock> = spellings("host", "guest", "guest-polled");

struct Disk {
  std::string file;
  DiskInterface interface = DiskInterface::virtio;
  /// "raw" or "qcow2"; empty to go by the file's content.
  std::string format;
};

/// What a run starts: QEMU, or a command. An empty text means the architecture's default, or
/// none. Paths are as the profile spells them.
struct Target {
  /// Null for a command.
  const Architecture* arch = nullptr;
  /// Boot bootfarm's own guest, except for the parts given here.
  bool reference = false;
  std::string kernel;
  std::optional<std::string> initrd;
  std::string dtb;
  std::string bios;
  std::vector<Disk> disks;
  std::string append;
  std::string machine;
  std::string cpu;
  uint64_t memory_bytes = uint64_t{256} << 20;
  unsigned smp = 1;
  bool network = false;
  bool kvm = false;
  std::string qemu;
  std::vector<std::string> args;
  RunClock clock = RunClock::host;
  /// A System.map or a vmlinux. It is no part of the experiment.
  std::string symbols;

  std::vector<std::string> command;
  /// The files that make a command's experiment; by default those that its words name.
  std::optional<std::vector<std::string>> inputs;

  /// Filled in once its machine is prepared.
  Capabilities can;

  /// It has its own memory, and runs firmware: no Linux, no command line and no SysRq.
  bool is_microcontroller() const { return arch != nullptr && !arch->microcontrollers.empty(); }
  /// QEMU's "virt" or a PC, as against the model of a real board.
  bool is_generic() const {
    return machine.empty() ? !is_microcontroller()
                           : machine.starts_with("virt") || arch->has_only_generic_machines;
  }
};

} // namespace bootfarm
