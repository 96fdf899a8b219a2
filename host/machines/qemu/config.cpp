#include "host/machines/qemu/config.hpp"

#include <fmt/core.h>

#include "host/qemu/architecture.hpp"
#include "host/machines/qemu/extra_arguments.hpp"
#include "parsers/pattern.hpp"
#include "parsers/qemu/options.hpp"

namespace bootfarm {
namespace {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::string or_default(const std::string& given, std::string_view fallback) {
  return given.empty() ? std::string(fallback) : given;
}

bool mentions(const Words& args, const Pattern& pattern) {
  return std::any_of(args.begin(), args.end(),
                     [&](const auto& word) { return pattern.matches(word); });
}

Words disk_arguments(const Target& target, size_t index, FileNamer& files) {
  const Disk& disk = target.disks[index];
  const std::string role = fmt::format("disk {}", index + 1);
  const std::string id = fmt::format("bootfarm-disk{}", index + 1);
  QemuOptions drive;
  drive.set("file", files.name(role, "disk", disk.file));
  drive.set("format", or_default(disk.format, files.disk_format(role))).set("id", id);
  const auto attached = [&](const Words& devices) {
    Words words{"-drive", drive.set("if", "none").text()};
    append(words, devices);
    return words;
  };
  const std::string machine = QemuOptions(or_default(target.machine, "virt")).head("type");
  switch (disk.interface) {
    case DiskInterface::virtio:
      return attached({"-device", "virtio-blk-pci,drive=" + id});
    case DiskInterface::virtio_mmio:
      return attached({"-device", "virtio-blk-device,drive=" + id});
    case DiskInterface::sd:
      // Boards have their own slot, and the generic machines have none.
      if (machine.starts_with("virt") || target.arch == Arch::x86_64)
        return attached(
            {"-device", "sdhci-pci,id=" + id + "-slot", "-device", "sd-card,drive=" + id});
      return {"-drive", drive.set("if", "sd").text()};
    case DiskInterface::flash: {
      // The first bank is the one that the machine boots from.
      const bool boots_otherwise = !target.kernel.empty() || !target.bios.empty();
      const auto before =
          std::count_if(target.disks.begin(), target.disks.begin() + static_cast<ptrdiff_t>(index),
                        [](const Disk& other) { return other.interface == DiskInterface::flash; });
      const auto unit = before + (boots_otherwise && machine.starts_with("virt") ? 1 : 0);
      return {"-drive", drive.set("if", "pflash").set("unit", std::to_string(unit)).text()};
    }
    case DiskInterface::mtd:
    case DiskInterface::ide:
      break;
  }
  return {"-drive", drive.set("if", std::string(name_of(disk.interface))).text()};
}

Words boot_arguments(const Target& target, FileNamer& files) {
  Words words;
  const auto add_file = [&](const std::string& key, const std::string& typed) {
    if (!typed.empty())
      append(words, {"-" + key, files.name(key, key, typed)});
  };
  if (target.bios == "none" || target.bios == "default")
    append(words, {"-bios", target.bios});
  else
    add_file("bios", target.bios);
  add_file("kernel", target.kernel);
  add_file("initrd", target.initrd.value_or(""));
  add_file("dtb", target.dtb);
  if (!target.kernel.empty() && !target.is_microcontroller())
    append(words, {"-append", kernel_arguments(target)});
  return words;
}

} // namespace

std::string kernel_arguments(const Target& target) {
  static const Pattern names_console(R"((?:^|\s)console=)");
  // In front, since the kernel hands init whatever follows a "--".
  std::string line = "sysrq_always_enabled";
  if (!names_console.matches(target.append))
    line = fmt::format("console={} {}", architecture(target.arch.value()).console, line);
  return target.append.empty() ? line : line + " " + target.append;
}

std::vector<std::string> qemu_arguments(const Target& target, FileNamer& files) {
  static const Pattern takes_console(R"(chardev[:=]console\b)");
  static const Pattern makes_network(R"(^--?(?:nic|net|netdev)$)");
  const Architecture& defaults = architecture(target.arch.value());
  Words words{
      "-nodefaults", "-no-user-config", "-display", "none",
      "-no-reboot",  "-snapshot",       "-machine", or_default(target.machine, defaults.machine),
      "-chardev",    "stdio,id=console"};
  if (!target.is_microcontroller())
    append(words, {"-m", fmt::format("{}M", (target.memory_bytes + (1U << 20U) - 1) >> 20U)});
  if (!mentions(target.args, takes_console))
    append(words, {"-serial", "chardev:console"});
  // A board has its own CPU, and refuses another.
  if (!target.cpu.empty() || (target.machine.empty() && !defaults.cpu.empty()) ||
      target.machine.starts_with("virt"))
    append(words, {"-cpu", or_default(target.cpu, target.kvm ? "host" : defaults.cpu)});
  if (target.smp != 1)
    append(words, {"-smp", std::to_string(target.smp)});
  if (target.kvm)
    append(words, {"-accel", "kvm"});
  // An instruction takes 8 ns. Polling needs an idle guest to keep the host's pace.
  if (target.clock != RunClock::host)
    append(words,
           {"-icount", target.clock == RunClock::guest ? "shift=3,sleep=off" : "shift=3,sleep=on",
            "-rtc", "base=2020-01-01,clock=vm"});
  if (target.network)
    append(words, {"-netdev", "user,id=bootfarm-net,restrict=on", "-device",
                   "virtio-net-pci,netdev=bootfarm-net,romfile="});
  else if (!mentions(target.args, makes_network))
    append(words, {"-nic", "none"});
  append(words, boot_arguments(target, files));
  for (size_t index = 0; index < target.disks.size(); ++index)
    append(words, disk_arguments(target, index, files));
  append(words, isolate_arguments(target.args, files));
  return words;
}

std::vector<std::string> seed_arguments(uint64_t seed) {
  return {"-seed", std::to_string(seed)};
}

std::vector<std::string> qmp_arguments() {
  return {"-S", "-chardev", "socket,id=bootfarm-qmp,fd=3", "-qmp", "chardev:bootfarm-qmp"};
}

} // namespace bootfarm
