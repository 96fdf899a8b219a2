#pragma once

#include "host/inputs/inputs.hpp"
#include "host/machines/machine.hpp"
#include "host/machines/qemu/changes.hpp"
#include "host/machines/qemu/checkpoint.hpp"
#include "host/machines/qemu/config.hpp"
#include "host/machines/qemu/run_disks.hpp"
#include "host/process/spawn.hpp"
#include "models/symbols.hpp"

namespace bootfarm {

/// All that the runs of one QEMU machine share.
struct QemuSetup {
  QemuConfig config;
  Target target;
  std::string folder;
  std::shared_ptr<const Symbols> symbols = std::make_shared<Symbols>();
  std::shared_ptr<ShimImages> shim_images = std::make_shared<ShimImages>();
  /// The address of a debugger, if any. It starts the machine, and gets it again at the verdict.
  std::string debugger;
  /// Where the machine goes on from, if it does not start cold.
  std::shared_ptr<const Checkpoint> checkpoint;

  /// A reset or a power cycle may be followed by another boot.
  bool plans_resets = false;
  bool cycles_power = false;
  /// A guest that powers off is left halted, since its next power cycle may be due.
  bool outlasts_power_off = false;
  /// The files that `config` names, and that exist only while these do.
  MadeDisks made_files;

  bool is_debugged() const { return !debugger.empty(); }
};

using SharedSetup = std::shared_ptr<const QemuSetup>;

SharedMachine qemu_machine_of(QemuSetup setup);

/// Starts a QEMU that waits for the word to run, which comes on the first of `sockets`. The others
/// take the logs of its drives. It blocks.
Process start_qemu(const QemuSetup& setup, const Launch& launch, const std::vector<Fd>& sockets,
                   RunDisks& disks, const Words& more);

} // namespace bootfarm
