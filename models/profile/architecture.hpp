#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace bootfarm {

/// All that differs between the architectures.
struct Architecture {
  /// Bytes that tell a kernel image's architecture.
  struct Magic {
    /// What the file starts with.
    std::string_view container;
    size_t offset = 0;
    std::string_view bytes;
    /// If not zero, the lowest bit of this byte tells a 64-bit kernel from a 32-bit one.
    size_t width_offset = 0;
    bool is_wide = false;
  };

  std::string_view name;
  std::vector<std::string_view> aliases;
  /// The kernel's own name for it, and that of a host which runs it under KVM.
  std::string_view linux_name;
  std::string_view host;
  std::vector<Magic> magics;
  /// The architecture whose kernels some of its CPUs run too.
  std::string_view also_runs;

  /// The default program first.
  std::vector<std::string_view> qemus;
  std::string_view package;
  std::string_view machine;
  /// QEMU's own default machine, if it has one.
  std::string_view qemus_machine;
  std::string_view cpu;
  /// That of the default machine, and with `shares_console` the usual one of the others too.
  std::string_view console;
  bool shares_console = false;
  /// What QEMU loads from its own data folder when it is given no firmware.
  std::string_view firmware;
  /// The monitor command that reads a clock of the default machine.
  std::string_view time_question;
  /// Every machine has PCI and that clock, and not just "virt".
  bool has_only_generic_machines = false;
  /// A pattern of the machines that are microcontrollers: they run firmware from their own memory.
  std::string_view microcontrollers;
  bool has_pointer_authentication = false;
  /// The file name of the reference guest's kernel, if there is one.
  std::string_view reference_kernel;

  /// For checkpoints: a CPU option, the first CPU's timer if a restore leaves it unarmed, and
  /// whether QEMU takes any file for a kernel.
  std::string_view checkpoint_cpu_option;
  uint64_t timer_address = 0;
  bool takes_any_kernel = false;
};

const std::vector<Architecture>& architectures();
std::vector<std::string_view> architecture_names();
/// Goes by a name or an alias, in any letter case. Null if it has no defaults.
const Architecture* find_architecture(std::string_view name);
/// The same, or else one that has nothing but its qemu-system-NAME.
const Architecture& any_architecture(std::string_view name);

} // namespace bootfarm
