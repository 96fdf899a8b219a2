#pragma once

#include <array>
#include <string_view>

#include "models/profile/target.hpp"

namespace bootfarm {

/// All that differs between the architectures.
struct Architecture {
  std::string_view qemu;
  std::string_view package;
  std::string_view machine;
  std::string_view cpu;
  std::string_view console;
  /// What QEMU loads from its own data folder when it is given no firmware.
  std::string_view firmware;
  /// The reference guest's kernel.
  std::string_view image;
  /// As `uname -m` names a host that can run it under KVM.
  std::string_view host;
  /// The monitor command that reads a clock of the default machine.
  std::string_view time_question;
};

inline constexpr std::array<Architecture, names<Arch>.size()> architectures{{
    {"qemu-system-arm", "qemu-system-arm", "virt,highmem=off", "cortex-a15", "ttyAMA0", "",
     "zImage", "armv7l", "xp /1wx 0x9010000"},
    // With "max", emulating pointer authentication makes a boot four times as slow.
    {"qemu-system-aarch64", "qemu-system-arm", "virt", "cortex-a53", "ttyAMA0", "", "Image",
     "aarch64", "xp /1wx 0x9010000"},
    {"qemu-system-riscv64", "qemu-system-misc", "virt", "rv64", "ttyS0",
     "opensbi-riscv64-generic-fw_dynamic.bin", "Image", "riscv64", "xp /1gx 0x200bff8"},
    // The oldest model that runs x86-64-v2 programs.
    {"qemu-system-x86_64", "qemu-system-x86", "q35", "Nehalem", "ttyS0", "bios-256k.bin", "bzImage",
     "x86_64", "qom-get /machine rtc-time"},
    {"qemu-system-arm", "qemu-system-arm", "mps2-an385"},
}};

constexpr const Architecture& architecture(Arch arch) {
  return architectures.at(static_cast<size_t>(arch));
}

} // namespace bootfarm
