#include "host/machines/qemu/guest_clock.hpp"

#include <fmt/core.h>
#include <set>
#include "host/process/tool.hpp"
#include "host/shipped.hpp"
#include "models/errors.hpp"
#include "parsers/pattern.hpp"
#include "parsers/qemu/options.hpp"

namespace bootfarm {
namespace {

[[noreturn]] void refuse_on_guest_clock(const Profile& profile, const std::string& key,
                                        std::string_view why) {
  throw LocatedError(fmt::format("{}: {} on the guest clock: {}, or use clock = \"host\"",
                                 profile.origin(key), key, why));
}

constexpr std::string_view asynchronous_disk =
    "QEMU finishes such a disk's requests whenever the host does, and the guest's time runs on "
    "meanwhile; give it the interface virtio, sd, flash or mtd, put the root in an initrd";

/// The library serves these at a time of the guest's.
bool is_virtio(std::string_view option, const QemuOptions& options) {
  static const Pattern device(R"(^virtio-(?:blk|net)-pci$)");
  return option == "-device" ? device.matches(options.head("driver"))
                             : option == "-drive" && options.get("if") == "virtio";
}

/// Only what is known to do all its work inside the instruction that asks for it.
bool is_synchronous(std::string_view option, const std::string& value) {
  static const std::set<std::string_view> plain{"-M",
                                                "-machine",
                                                "-cpu",
                                                "-smp",
                                                "-m",
                                                "-global",
                                                "-boot",
                                                "-bios",
                                                "-dtb",
                                                "-L",
                                                "-d",
                                                "-D",
                                                "-name",
                                                "-smbios",
                                                "-fw_cfg",
                                                "-uuid",
                                                "-sd",
                                                "-pflash",
                                                "-mtdblock",
                                                "-semihosting",
                                                "-semihosting-config",
                                                "-action",
                                                "-watchdog-action",
                                                "-no-acpi",
                                                "-no-hpet"};
  static const Pattern device(
      R"(^(?:loader|sdhci-pci|sd-card|i6300esb|ib700|pvpanic.*|isa-debug-exit|at24c-eeprom|tmp\d+)$)");
  static const Pattern drive(R"(^(?:none|sd|pflash|mtd)$)");
  const QemuOptions options(value);
  if (is_virtio(option, options))
    return !options.get("ioeventfd") && !options.get("iothread");
  if (option == "-netdev")
    return options.head("type") == "user";
  if (option == "-device")
    return device.matches(options.head("driver"));
  if (option == "-drive")
    return drive.matches(options.get("if").value_or("ide"));
  if (option == "-serial" || option == "-net" || option == "-nic")
    return value == "none" || value == "null" || value == "chardev:console";
  return plain.contains(option) && !options.get("accel");
}

void refuse_unsound(const Profile& profile) {
  const Target& target = profile.target;
  if (target.kvm)
    refuse_on_guest_clock(profile, "kvm",
                          "only an emulated CPU counts its instructions; remove it");
  for (const Disk& disk : target.disks)
    if (disk.interface == DiskInterface::virtio_mmio || disk.interface == DiskInterface::ide)
      refuse_on_guest_clock(profile, "disk", asynchronous_disk);
  for (size_t i = 0; i < target.args.size(); ++i) {
    const std::string_view option = qemu_option_name(target.args[i]);
    const std::string value =
        takes_value(option) && i + 1 < target.args.size() ? target.args[++i] : "";
    if (!is_synchronous(option, value))
      refuse_on_guest_clock(
          profile, "args",
          fmt::format(
              "{} {} may make the guest wait for the host, while its time runs on; remove it",
              option, value));
  }
}

bool takes_the_library(const fs::path& qemu, const Target& target) {
  const auto probe = [&](std::vector<std::string> words) {
    words.insert(words.begin(), qemu);
    return run_tool({std::move(words), {}, clock_environment("probe")}, {60s});
  };
  // Only the library would end the second one.
  return probe({"--version"})
                 .output.find(has_virtio(target) ? "bootfarm-clock: linked, with virtio"
                                                 : "bootfarm-clock: linked") != std::string::npos &&
         probe({"-nodefaults", "-display", "none", "-machine", "none", "-icount",
                "shift=3,sleep=off"})
             .succeeded;
}

void refuse_unpollable(const Profile& profile) {
  const Target& target = profile.target;
  const auto refuse = [&](std::string_view what) {
    refuse_on_guest_clock(profile, "clock",
                          fmt::format("this QEMU hides the symbols that {} needs, as a wrapper "
                                      "script does too; use a distribution's own program",
                                      what));
  };
  if (profile.types() || !profile.collect.commands.empty())
    refuse("typing at a guest time");
  if (has_virtio(target))
    refuse("a virtio disk or a network");
  if (profile.plans_resets())
    refuse("a reset");
  for (const Fault& fault : profile.faults)
    if (const FaultAction action = action_of(fault);
        !action.withheld_marker && (!action.uses_shim() || action.awaits_release || fault.delay))
      refuse(fmt::format("the fault {}", fault.type->name));
  if (target.arch->time_question.empty() || !target.is_generic())
    refuse("any machine but virt");
}

} // namespace

bool has_virtio_disk(const Target& target) {
  return std::ranges::count(target.disks, DiskInterface::virtio, &Disk::interface) > 0 ||
         std::ranges::any_of(qemu_arguments(target.args), [](const QemuArgument& argument) {
           const QemuOptions options(argument.value.value_or(""));
           return is_virtio(argument.option, options) && !options.get("netdev");
         });
}

bool has_virtio(const Target& target) {
  return has_virtio_disk(target) || target.network || !target.forward.empty() ||
         std::ranges::any_of(
             target.args, [](const std::string& word) { return word.starts_with("virtio-net"); });
}

RunClock choose_guest_clock(const Profile& profile, const fs::path& qemu) {
  refuse_unsound(profile);
  if (takes_the_library(qemu, profile.target))
    return RunClock::guest;
  refuse_unpollable(profile);
  return RunClock::guest_polled;
}

std::vector<std::string> clock_environment(std::string_view mode) {
  // By its name alone, since LD_PRELOAD cannot hold a path with a blank.
  const char* others = secure_getenv("LD_LIBRARY_PATH");
  return {"LD_PRELOAD=libbootfarm-clock.so",
          fmt::format("LD_LIBRARY_PATH={}{}{}", (library_folder() / "qemu").string(),
                      others != nullptr ? ":" : "", others != nullptr ? others : ""),
          fmt::format("BOOTFARM_CLOCK={}", mode)};
}

} // namespace bootfarm
