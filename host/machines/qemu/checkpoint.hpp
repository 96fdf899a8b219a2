#pragma once

#include "host/files.hpp"
#include "host/machines/qemu/config.hpp"
#include "models/run/stream.hpp"

namespace bootfarm {

/// A machine that was booted to a stage and saved. It lasts as long as this process.
struct Checkpoint {
  /// Each run maps it copy-on-write, so no run has to load it.
  Fd memory;
  /// The CPUs and devices. A run's QEMU gets it as descriptor 4.
  Fd state;
  /// What that QEMU is told to load.
  std::string state_uri;
  /// The console up to there, at times up to 0. Each run's stream has it at its restore.
  Stream console;
  /// Holds what the boot wrote to its disks.
  std::optional<ScratchFolder> scratch;
  /// Where the shim waits for a seed, in the guest's physical memory.
  uint64_t seed_address = 0;
};

/// The name of the object that backs the guest's memory.
constexpr std::string_view memory_object = "bootfarm-memory";

/// Makes the checkpoint's files, and gives the machine whose boot fills them. Throws HostError.
QemuConfig configure_first_boot(QemuConfig config, Checkpoint& checkpoint);

/// The machine that goes on from the checkpoint.
QemuConfig configure_restore(QemuConfig config, const Target& target, const Checkpoint& checkpoint);

} // namespace bootfarm
