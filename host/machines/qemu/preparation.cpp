#include <unistd.h>

#include <sstream>

#include <fmt/core.h>

#include "host/machines/machine_type.hpp"
#include "host/machines/qemu/built_guests.hpp"
#include "host/machines/qemu/guest_clock.hpp"
#include "host/machines/qemu/qemu_setup.hpp"
#include "host/machines/qemu/symbol_file.hpp"
#include "host/process/tool.hpp"
#include "host/system.hpp"

namespace bootfarm {
namespace {

// A wrapper script that ignores --version must not hang the start.
constexpr Duration tool_patience = 10s;

void use_reference_guest(Target& target, bool has_copies) {
  if (!target.reference || (!target.kernel.empty() && target.initrd))
    return;
  const fs::path guest = has_copies ? fs::path() : reference_guest(*target.arch);
  if (target.kernel.empty() && target.symbols.empty() && !has_copies)
    target.symbols = guest / "System.map";
  if (target.kernel.empty())
    target.kernel = guest / target.arch->reference_kernel;
  if (!target.initrd)
    target.initrd = guest / "initrd.cpio";
}

void refuse_unbootable(const Profile& profile) {
  const Target& target = profile.target;
  const auto refuse = [&](const std::string& key, std::string_view problem) {
    throw InputError(fmt::format("{}: {}", profile.origin(key), problem));
  };
  if (target.arch == nullptr)
    refuse("", "there is no [target]; add one with an arch and a kernel, or with a command");
  if (!target.kernel.empty() || target.reference)
    return;
  if (target.bios.empty() && target.disks.empty() && target.args.empty())
    refuse("", "[target] has nothing to boot; add a kernel, a bios or a disk");
  if (!target.append.empty() || !target.initrd.value_or("").empty())
    refuse(target.append.empty() ? "initrd" : "append",
           "QEMU takes this only with a kernel; add one, or remove this");
}

fs::path find_qemu(const Profile& profile, const fs::path& folder) {
  const Architecture& defaults = *profile.target.arch;
  const bool is_default = profile.target.qemu.empty();
  const std::string name = is_default ? std::string(defaults.qemus.front()) : profile.target.qemu;
  const auto program = find_program(name, folder);
  if (!program)
    throw InputError(
        fmt::format("{}: QEMU is missing: {} is no program here; install it with: sudo "
                    "apt-get install {}, or name one in target.qemu",
                    profile.origin(is_default ? "arch" : "qemu"), name, defaults.package));
  return *program;
}

std::optional<fs::path> find_default_firmware(const Target& target, const fs::path& qemu) {
  const std::string_view firmware = target.arch->firmware;
  if (firmware.empty() || !(target.bios.empty() || target.bios == "default"))
    return std::nullopt;
  std::istringstream folders(capture({qemu, "-L", "help"}, tool_patience).output);
  std::error_code unreadable;
  for (std::string folder; std::getline(folders, folder);)
    if (fs::path path = fs::path(folder) / firmware; fs::is_regular_file(path, unreadable))
      return path;
  return std::nullopt;
}

std::shared_ptr<const Symbols> load_symbols(const Profile& profile, const fs::path& folder) try {
  return std::make_shared<Symbols>(read_symbols(folder / profile.target.symbols));
} catch (const InputError& error) {
  throw LocatedError(fmt::format("{}: symbols: {}", profile.origin("symbols"), error.what()));
}

/// Leaves the target with what this host can give it.
void fit_to_host(const Preparation& preparation) {
  Profile& profile = preparation.profile;
  Target& target = profile.target;
  const Architecture& arch = *target.arch;
  if (profile.checkpoint && !arch.checkpoint_cpu_option.empty() && !target.kvm &&
      target.is_generic() && (target.cpu.empty() || target.cpu.starts_with(arch.cpu)))
    target.cpu = fmt::format("{},{}", target.cpu.empty() ? arch.cpu : target.cpu,
                             arch.checkpoint_cpu_option);
  use_reference_guest(target, preparation.finder.has_copies());
  if (target.kvm &&
      (!describe_host().system.ends_with(arch.host) || access("/dev/kvm", R_OK | W_OK) != 0)) {
    target.kvm = false;
    target.cpu = target.cpu == "host" ? "" : target.cpu;
    preparation.warnings.push_back(
        fmt::format("{}: this host has no usable KVM for {}, so the guest is emulated",
                    profile.origin("kvm"), arch.name));
  }
}

SharedMachine prepare_qemu(const Preparation& preparation) {
  const auto& [profile, folder, finder, watch, fingerprint, warnings] = preparation;
  Target& target = profile.target;
  refuse_unbootable(profile);
  const fs::path qemu = find_qemu(profile, folder);
  if (target.clock != RunClock::host) {
    target.clock = choose_guest_clock(profile, qemu);
    fingerprint["clock"] = name_of(target.clock);
  }
  if (profile.checkpoint)
    fingerprint["checkpoint"] = profile.checkpoint_name();
  fit_to_host(preparation);
  finder.follow_backing_files();
  QemuSetup setup{.target = target, .folder = folder};
  try {
    setup.config = configure_qemu(target, finder);
  } catch (const LocatedError&) {
    throw;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", profile.origin("args"), error.what()));
  }
  setup.config.program = qemu;
  // The fingerprint goes by `console.services`, so that it stays that of earlier releases.
  if (setup.config.kernel_line && profile.forwards_journal())
    setup.config.kernel_line->insert(
        0, "systemd.journald.forward_to_console=1 systemd.journald.max_level_console=warning ");
  // A campaign that has moved on without them still resumes.
  if (!target.symbols.empty() && (!finder.has_copies() || fs::exists(folder / target.symbols)))
    setup.symbols = load_symbols(profile, folder);
  RoleNamer roles(finder);
  const std::string version = capture({qemu, "--version"}, tool_patience).output;
  fingerprint["qemu"] = valid_utf8(version.substr(0, version.find('\n')));
  fingerprint["qemu arguments"] = shell_line(configure_qemu(target, roles).arguments());
  fingerprint["arch"] = target.arch->name;
  watch.add_unhashed("qemu", qemu);
  if (const auto firmware = find_default_firmware(target, qemu))
    fingerprint["firmware"] = "sha256:" + watch.add("firmware", *firmware).sha256;
  return qemu_machine_of(std::move(setup));
}

} // namespace

MachineType qemu_machine() {
  const auto can = [](const Target& target) {
    return Capabilities{.reset = true,
                        .change = true,
                        .send_sysrq = !target.is_microcontroller(),
                        .locate_cpus = true,
                        .debug = true,
                        .overlap_runs = true,
                        .list_inputs = true};
  };
  const auto needs = [](const Target& target) {
    return Needs{.worst_memory = 128 * limits::mib + target.memory_bytes,
                 .least_memory = 48 * limits::mib +
                                 std::min<uint64_t>(target.memory_bytes / 4, 256 * limits::mib),
                 .tasks = 4 + target.smp};
  };
  return {"QEMU", [](const Target& /*target*/) { return true; }, can, needs, prepare_qemu};
}

} // namespace bootfarm
