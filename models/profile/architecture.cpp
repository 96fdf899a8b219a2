#include "models/profile/architecture.hpp"

#include <algorithm>

#include <map>
#include <mutex>
#include "models/text.hpp"

namespace bootfarm {

namespace {

Architecture malta(std::string_view name, std::string_view qemu, Architecture::Magic magic,
                   std::string_view cpu) {
  return {.name = name,
          .magics = {magic},
          .qemus = {qemu},
          .package = "qemu-system-mips",
          .machine = "malta",
          .qemus_machine = "malta",
          .cpu = cpu,
          .console = "ttyS0"};
}

} // namespace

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
       .shares_console = true,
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
       .shares_console = true,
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
       .package = "qemu-system-riscv64",
       .machine = "virt",
       .cpu = "rv64",
       .console = "ttyS0",
       .shares_console = true,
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
       .magics = {{"", 0x202, "HdrS", 0x236, true}, {elf, 18, "\x3e\0"sv}},
       .also_runs = "i386",
       .qemus = {"qemu-system-x86_64"},
       .package = "qemu-system-x86",
       .machine = "q35",
       .qemus_machine = "pc",
       // The oldest model that runs x86-64-v2 programs.
       .cpu = "Nehalem",
       .console = "ttyS0",
       .shares_console = true,
       .firmware = "bios-256k.bin",
       .time_question = "qom-get /machine rtc-time",
       .has_only_generic_machines = true},
      {.name = "i386",
       .aliases = {"x86", "i686"},
       .linux_name = "i386",
       .host = "x86_64",
       .magics = {{"", 0x202, "HdrS", 0x236, false}, {elf, 18, "\x03\0"sv}},
       .qemus = {"qemu-system-i386"},
       .package = "qemu-system-x86",
       .machine = "pc",
       .qemus_machine = "pc",
       .console = "ttyS0",
       .shares_console = true,
       .firmware = "bios-256k.bin",
       .time_question = "qom-get /machine rtc-time",
       .has_only_generic_machines = true},
      malta("mips", "qemu-system-mips", {"\177ELF\1\2", 18, "\0\x08"sv}, ""),
      malta("mipsel", "qemu-system-mipsel", {"\177ELF\1\1", 18, "\x08\0"sv}, ""),
      // QEMU's own 64-bit CPU is older than release 2, which distributions are built for.
      malta("mips64", "qemu-system-mips64", {"\177ELF\2\2", 18, "\0\x08"sv}, "MIPS64R2-generic"),
      malta("mips64el", "qemu-system-mips64el", {"\177ELF\2\1", 18, "\x08\0"sv},
            "MIPS64R2-generic"),
      {.name = "ppc",
       .aliases = {"powerpc"},
       .magics = {{elf, 18, "\0\x14"sv}},
       .qemus = {"qemu-system-ppc"},
       .package = "qemu-system-ppc",
       .machine = "mac99",
       .qemus_machine = "g3beige",
       .cpu = "G4",
       .console = "ttyS0"},
      {.name = "ppc64",
       .aliases = {"ppc64le", "ppc64el", "powerpc64", "powerpc64le"},
       .magics = {{elf, 18, "\0\x15"sv}, {elf, 18, "\x15\0"sv}},
       .qemus = {"qemu-system-ppc64"},
       .package = "qemu-system-ppc",
       .machine = "pseries",
       .qemus_machine = "pseries",
       .console = "hvc0"},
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

const Architecture& any_architecture(std::string_view name) {
  if (const Architecture* known = find_architecture(name))
    return *known;
  constexpr std::string_view prefix = "qemu-system-";
  static std::mutex mutex;
  static std::map<std::string, Architecture> others;
  const std::scoped_lock lock(mutex);
  auto& [qemu, arch] = *others.try_emplace(std::string(prefix) + lower_case(name)).first;
  if (arch.name.empty())
    arch = {.name = std::string_view(qemu).substr(prefix.size()),
            .qemus = {qemu},
            .package = "qemu-system"};
  return arch;
}

} // namespace bootfarm
