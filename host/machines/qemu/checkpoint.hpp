#pragma once

#include "host/files.hpp"
#include "models/run/stream.hpp"

namespace bootfarm {

struct Experiment;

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
  /// Holds the images with the shim, and what the boot wrote to its disks.
  ScratchFolder scratch;
  /// In the guest's physical memory.
  uint64_t seed_address = 0;

  /// What gives a run's QEMU its seed.
  std::vector<std::string> seed_arguments(uint64_t seed) const;
};

/// Boots to the profile's checkpoint, and makes the experiment's runs start there.
/// Throws GuestFailure if that boot fails, and InputError if the guest cannot be held there.
/// `heed` is called all along, and may throw to end the boot.
void take_checkpoint(Experiment& experiment, const std::function<void()>& heed);

} // namespace bootfarm
