#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/names.hpp"

namespace bootfarm {

enum class Arch : uint8_t { armv7, aarch64, rv64, x86_64, cortex_m };

template <>
inline constexpr auto names<Arch> = spellings("armv7", "aarch64", "rv64", "x86_64", "cortex-m");

constexpr bool has_reference_guest(Arch arch) {
  return arch < Arch::x86_64;
}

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
  std::optional<Arch> arch;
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

  bool is_command() const { return !command.empty(); }
  /// It has its own memory, and runs firmware: no Linux, no command line and no SysRq.
  bool is_microcontroller() const { return arch == Arch::cortex_m; }
  /// What a run takes of the host's: QEMU's own share with its translated code, and the guest's.
  uint64_t worst_memory() const { return is_command() ? 0 : (uint64_t{128} << 20) + memory_bytes; }
  /// The same, for a small guest. A command's is unknown, so this is a process and its pipes.
  uint64_t least_memory() const {
    return is_command() ? uint64_t{1} << 20
                        : (uint64_t{48} << 20) + std::min(memory_bytes / 4, uint64_t{256} << 20);
  }
};

} // namespace bootfarm
