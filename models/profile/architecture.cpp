#include "models/profile/architecture.hpp"

#include <algorithm>

#include "models/text.hpp"

namespace bootfarm {

const std::vector<Architecture>& architectures() {
  using namespace std::string_view_literals;
  constexpr auto elf = "\177ELF"sv;
  constexpr auto u_image = "\x27\x05\x19\x56"sv;
  // A compressed EFI kernel starts so, and has its PE header at 0x40.
  constexpr auto efi = "MZ"sv;
  static const std::vector<Architecture> all{
      {.name = "armv7",
       .aliases = {"arm", "armhf"},
       .linux_name = "arm",
       .host = "armv7l",
       .magics = {{"", 0x24, "\x18\x28\x6f\x01"}, {elf, 18, "\x28\0"sv}, {u_image, 29, "\x02"}},
       .qemus = {"qemu-system-arm"},
       .package = "qemu-system-arm",
       .machine = "virt,highmem=off",
       .cpu = "cortex-a15",
       .console = "ttyAMA0",
       .time_question = "xp /1wx 0x9010000",
       .reference_kernel = "zImage",
       .takes_any_kernel = true},
      {.name = "aarch64",
       .aliases = {"arm64"},
       .linux_name = "arm64",
       .host = "aarch64",
       .magics = {{"", 0x38, "ARM\x64"},
                  {elf, 18, "\xb7\0"sv},
                  {u_image, 29, "\x16"},
                  {efi, 0x40, "PE\0\0\x64\xaa"sv}},
       .also_runs = "armv7",
       .qemus = {"qemu-system-aarch64"},
       .package = "qemu-system-arm",
       .machine = "virt",
       // With "max", emulating pointer authentication makes a boot four times as slow.
       .cpu = "cortex-a53",
       .console = "ttyAMA0",
       .time_question = "xp /1wx 0x9010000",
       .has_pointer_authentication = true,
       .reference_kernel = "Image",
       .takes_any_kernel = true},
      {.name = "rv64",
       .aliases = {"riscv64"},
       .linux_name = "riscv",
       .host = "riscv64",
       .magics = {{"", 0x38, "RSC\x05"},
                  {elf, 18, "\xf3\0"sv},
                  {u_image, 29, "\x1a"},
                  {efi, 0x40, "PE\0\0\x64\x50"sv}},
       .qemus = {"qemu-system-riscv64"},
       .package = "qemu-system-misc",
       .machine = "virt",
       .cpu = "rv64",
       .console = "ttyS0",
       .firmware = "opensbi-riscv64-generic-fw_dynamic.bin",
       .time_question = "xp /1gx 0x200bff8",
       .reference_kernel = "Image",
       // This extension's timer is lost in a restore, and unlike the machine's it cannot be woken.
       .checkpoint_cpu_option = "sstc=off",
       .timer_address = 0x2004000},
      {.name = "x86_64",
       .aliases = {"amd64", "x86-64"},
       .linux_name = "x86_64",
       .host = "x86_64",
       .magics = {{"", 0x202, "HdrS"}, {elf, 18, "\x3e\0"sv}},
       .qemus = {"qemu-system-x86_64", "qemu-system-i386"},
       .package = "qemu-system-x86",
       .machine = "q35",
       .qemus_machine = "pc",
       // The oldest model that runs x86-64-v2 programs.
       .cpu = "Nehalem",
       .console = "ttyS0",
       .firmware = "bios-256k.bin",
       .time_question = "qom-get /machine rtc-time",
       .has_only_generic_machines = true},
      {.name = "cortex-m",
       .aliases = {"cortex_m", "cortex-m3", "armv7m", "armv7-m"},
       .also_runs = "armv7",
       .qemus = {"qemu-system-arm"},
       .package = "qemu-system-arm",
       .machine = "mps2-an385",
       .microcontrollers = "^(?:mps2|lm3s|microbit|musca|netduino|stm32)"},
  };
  return all;
}

std::vector<std::string_view> architecture_names() {
  std::vector<std::string_view> all(architectures().size());
  std::ranges::transform(architectures(), all.begin(), &Architecture::name);
  return all;
}

const Architecture* find_architecture(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const Architecture& arch : architectures())
    if (arch.name == lower || std::ranges::count(arch.aliases, lower) > 0)
      return &arch;
  return nullptr;
}

} // namespace bootfarm
