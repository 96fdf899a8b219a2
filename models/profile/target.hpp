#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/machine.hpp"
#include "models/names.hpp"
#include "models/profile/architecture.hpp"
#include "models/time.hpp"

namespace bootfarm {

enum class DiskInterface : uint8_t { virtio, virtio_mmio, sd, flash, mtd, ide };

template <>
inline constexpr auto names<DiskInterface> =
    spellings("virtio", "virtio-mmio", "sd", "flash", "mtd", "ide");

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
  /// `file` is a folder, of which a read-only disk is made.
  bool is_folder = false;
};

/// A real board, with the user's commands for its stand.
struct Board {
  enum class Link : uint8_t { port, tcp, telnet, rfc2217 };

  std::string name;
  /// As the profile spells it. For a server, `host` and `service` are its parts.
  std::string serial;
  Link link = Link::port;
  std::string host;
  std::string service;
  unsigned baud = 115200;
  std::vector<std::string> power_on;
  std::vector<std::string> power_off;
  /// Without this, a reset is a cycle of the power.
  std::vector<std::string> reset;
  std::vector<std::string> flash;
  /// It is flashed before every run, and not only before its first.
  bool reflash = false;
  Duration off_time = 2s;
  Duration key_delay{};
  Duration hook_deadline = 30s;
  Duration flash_deadline = 30min;
  /// How long its port may be away while it has power.
  Duration port_deadline = 10s;
};

/// What a run starts: QEMU, a command or a board. An empty text means the architecture's default,
/// or none. Paths are as the profile spells them.
struct Target {
  /// Null for a command or a board.
  const Architecture* arch = nullptr;
  /// Boot bootfarm's own guest, except for the parts given here.
  bool reference = false;
  std::string kernel;
  std::optional<std::string> initrd;
  std::string dtb;
  std::string bios;
  std::vector<Disk> disks;
  std::string append;
  /// The kernel takes its command line from its device tree or from itself, and gets none.
  bool keeps_bootargs = false;
  std::string machine;
  std::string cpu;
  /// Zero leaves it to the machine.
  uint64_t memory_bytes = uint64_t{256} << 20;
  unsigned smp = 1;
  bool network = false;
  /// The guest's TCP ports that probes can reach.
  std::vector<uint16_t> forward;
  bool kvm = false;
  std::string qemu;
  std::vector<std::string> args;
  RunClock clock = RunClock::host;
  /// A System.map or a vmlinux. It is no part of the experiment.
  std::string symbols;

  std::vector<std::string> command;
  std::vector<Board> boards;
  /// The files that make a command's experiment; by default those that its words name.
  std::optional<std::vector<std::string>> inputs;

  /// Filled in once its machine is prepared.
  Capabilities can;

  /// It has its own memory, and runs firmware: no Linux, no command line and no SysRq.
  bool is_microcontroller() const { return arch != nullptr && !arch->microcontrollers.empty(); }
  /// QEMU's "virt", a PC or another default machine, as against the model of a real board.
  bool is_generic() const {
    return machine.empty() ? !is_microcontroller() && !arch->machine.empty()
                           : machine.starts_with("virt") || arch->has_only_generic_machines;
  }
  /// The kernel's name for the first serial port; empty if that is not known.
  std::string_view console() const {
    return arch->shares_console || machine.empty() || machine.starts_with(arch->machine)
               ? arch->console
               : "";
  }
  /// For estimates, where the machine has its own.
  uint64_t likely_memory_bytes() const {
    return memory_bytes > 0 ? memory_bytes : Target{}.memory_bytes;
  }
};

} // namespace bootfarm
