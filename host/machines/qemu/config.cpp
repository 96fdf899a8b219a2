#include "host/machines/qemu/config.hpp"

#include <fmt/core.h>

#include "host/disks/disk_image.hpp"
#include "host/machines/qemu/extra_arguments.hpp"
#include "models/limits.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {
namespace {

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::string or_default(const std::string& given, std::string_view fallback) {
  return given.empty() ? std::string(fallback) : given;
}

std::string in_mebibytes(uint64_t bytes) {
  return fmt::format("{}M", (bytes + limits::mib - 1) / limits::mib);
}

bool mentions(const Words& args, const Pattern& pattern) {
  return std::any_of(args.begin(), args.end(),
                     [&](const auto& word) { return pattern.matches(word); });
}

QemuConfig::Drive drive_of(const Target& target, size_t index, FileNamer& files) {
  const Disk& disk = target.disks[index];
  const std::string role = fmt::format("disk {}", index + 1);
  const std::string id = fmt::format("bootfarm-disk{}", index + 1);
  QemuOptions drive;
  drive.set("file", files.name_disk(role, "disk", disk.file, disk.is_folder));
  drive.set("format", or_default(disk.format, files.disk_format(role))).set("id", id);
  // QEMU has no IDE disk or SD card that is read-only, and the overlay protects those.
  if (disk.is_folder && disk.interface <= DiskInterface::virtio_mmio)
    drive.set("readonly", "on");
  const auto attached = [&](const std::string& interface, Words devices = {}) {
    return QemuConfig::Drive{"-drive", drive.set("if", interface), std::move(devices)};
  };
  const std::string machine =
      QemuOptions(
          or_default(target.machine, target.arch->shares_console ? "virt" : target.arch->machine))
          .head("type");
  switch (disk.interface) {
    case DiskInterface::virtio:
      return attached("none", {"-device", "virtio-blk-pci,drive=" + id});
    case DiskInterface::virtio_mmio:
      return attached("none", {"-device", "virtio-blk-device,drive=" + id});
    case DiskInterface::sd:
      // Boards have their own slot, and the generic machines have none.
      if (machine.starts_with("virt") || target.arch->has_only_generic_machines)
        return attached(
            "none", {"-device", "sdhci-pci,id=" + id + "-slot", "-device", "sd-card,drive=" + id});
      return attached("sd");
    case DiskInterface::flash: {
      // The first bank is the one that the machine boots from.
      const bool boots_otherwise = !target.kernel.empty() || !target.bios.empty();
      const auto before =
          std::count_if(target.disks.begin(), target.disks.begin() + static_cast<ptrdiff_t>(index),
                        [](const Disk& other) { return other.interface == DiskInterface::flash; });
      const auto unit = before + (boots_otherwise && machine.starts_with("virt") ? 1 : 0);
      return {"-drive", drive.set("if", "pflash").set("unit", std::to_string(unit))};
    }
    case DiskInterface::mtd:
    case DiskInterface::ide:
      break;
  }
  return attached(std::string(name_of(disk.interface)));
}

std::string kernel_arguments(const Target& target) {
  static const Pattern names_console(R"((?:^|\s)console=)");
  // In front, since the kernel hands init whatever follows a "--".
  std::string line = "sysrq_always_enabled";
  if (!names_console.matches(target.append) && !target.console().empty())
    line = fmt::format("console={} {}", target.console(), line);
  return target.append.empty() ? line : line + " " + target.append;
}

Words board_arguments(const Target& target) {
  static const Pattern takes_console(R"(chardev[:=]console\b)");
  static const Pattern makes_network(R"(^--?(?:nic|net|netdev)$)");
  static const Pattern user_network(R"((?:^|^type=|,type=)user(?:,|$))");
  const Architecture& defaults = *target.arch;
  // PowerNV counts its PCI bridges among the default devices.
  Words words = target.machine.starts_with("powernv") ? Words{"-monitor", "none", "-net", "none"}
                                                      : Words{"-nodefaults"};
  append(words, {"-no-user-config", "-display", "none", "-no-reboot", "-snapshot"});
  if (const std::string machine = or_default(target.machine, defaults.machine); !machine.empty())
    append(words, {"-machine", machine});
  append(words, {"-chardev", "stdio,id=console"});
  if (!target.is_microcontroller() && target.memory_bytes > 0)
    append(words, {"-m", in_mebibytes(target.memory_bytes)});
  if (!mentions(target.args, takes_console))
    append(words, {"-serial", "chardev:console"});
  // A board has its own CPU, and refuses another.
  if (!target.cpu.empty() ||
      (!defaults.cpu.empty() && (target.machine.empty() || target.machine.starts_with("virt"))))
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
  if (target.network || (!target.forward.empty() && !mentions(target.args, user_network)))
    append(words, {"-netdev", "user,id=bootfarm-net,restrict=on", "-device",
                   "virtio-net-pci,netdev=bootfarm-net,romfile="});
  else if (!mentions(target.args, makes_network))
    append(words, {"-nic", "none"});
  return words;
}

void add_extra_arguments(QemuConfig& config, const Words& args) {
  for (size_t i = 0; i < args.size(); ++i) {
    const std::string option(qemu_option_name(args[i]));
    const std::string value = i + 1 < args.size() ? args[i + 1] : "";
    if (option == "-m")
      config.memory = value;
    const QemuConfig::Drive drive{
        args[i], option == "-drive" ? QemuOptions(value) : QemuOptions().set("file", value)};
    if ((option == "-drive" || option == "-sd" || option.starts_with("-hd") ||
         option == "-pflash" || option == "-mtdblock") &&
        !drive.file().empty()) {
      config.drives.push_back(drive);
      ++i;
    } else {
      config.add({args[i]});
    }
  }
}

} // namespace

std::string QemuConfig::Drive::format() const {
  return options.get("format").value_or(image_format(file()));
}

bool QemuConfig::Drive::is_writable() const {
  return !options.is_on("readonly") && !options.is_on("read-only") &&
         options.get("media") != "cdrom";
}

bool QemuConfig::Drive::is_numbered() const {
  return qemu_option_name(option) != "-pflash" && qemu_option_name(option) != "-mtdblock";
}

void QemuConfig::Drive::spell_out() {
  if (!is_bare())
    return;
  const std::string name(qemu_option_name(std::exchange(option, "-drive")));
  options.set("format", format());
  if (name.starts_with("-hd"))
    options.set("index", std::to_string(name.back() - 'a'));
  else
    options.set("if", name == "-mtdblock" ? "mtd" : name.substr(1));
}

bool QemuConfig::has_cache(const Drive& drive) const {
  static const Pattern chip("^(?:sd|pflash|mtd)$");
  const std::string id = Pattern::quote(drive.options.get("id").value_or(""));
  const Pattern takes_it(
      fmt::format(R"((?:^(?:sd-card|emmc|at24c-eeprom|nand)\b.*drive|\bpflash\d)={}(?:,|$))", id));
  return !chip.matches(drive.options.get("if").value_or("")) && !mentions(arguments(), takes_it);
}

void QemuConfig::add(const Words& words) {
  append(drives.empty() ? extra : drives.back().following, words);
}

Words QemuConfig::arguments() const {
  Words words = board;
  for (const auto& [option, file] :
       {std::pair{"-kernel", kernel}, {"-initrd", initrd}, {"-dtb", dtb}})
    if (!file.empty())
      append(words, {option, file});
  if (kernel_line)
    append(words, {"-append", *kernel_line});
  append(words, extra);
  for (const Drive& drive : drives) {
    append(words, {drive.option, drive.is_bare() ? drive.file() : drive.options.text()});
    append(words, drive.following);
  }
  if (changed_memory_bytes > 0)
    append(words, {"-m", in_mebibytes(changed_memory_bytes)});
  return words;
}

Words QemuConfig::argv() const {
  Words words{program};
  append(words, arguments());
  return words;
}

QemuConfig configure_qemu(const Target& target, FileNamer& files) {
  const auto name = [&](const std::string& key, const std::string& typed) {
    return typed.empty() ? typed : files.name(key, key, typed);
  };
  QemuConfig config{.board = board_arguments(target), .memory = in_mebibytes(target.memory_bytes)};
  if (!target.bios.empty())
    append(config.board, {"-bios", target.bios == "none" || target.bios == "default"
                                       ? target.bios
                                       : name("bios", target.bios)});
  config.kernel = name("kernel", target.kernel);
  config.initrd = name("initrd", target.initrd.value_or(""));
  config.dtb = name("dtb", target.dtb);
  if (!target.kernel.empty() && !target.is_microcontroller() && !target.keeps_bootargs)
    config.kernel_line = kernel_arguments(target);
  for (size_t index = 0; index < target.disks.size(); ++index)
    config.drives.push_back(drive_of(target, index, files));
  add_extra_arguments(config, isolate_arguments(target.args, files));
  return config;
}

} // namespace bootfarm
