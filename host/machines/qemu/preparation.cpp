#include <unistd.h>

#include <sstream>

#include <fmt/core.h>

#include <fmt/format.h>
#include "host/machines/machine_type.hpp"
#include "host/machines/qemu/boot_files.hpp"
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
  if (!program && is_default && defaults.machine.empty())
    throw InputError(fmt::format(
        "{}: arch: there is no {} here; install Debian's qemu-system, or use one of: {}",
        profile.origin("arch"), name, fmt::join(architecture_names(), ", ")));
  if (!program)
    throw InputError(
        fmt::format("{}: QEMU is missing: {} is no program here; install it with: sudo "
                    "apt-get install {}, or name one in target.qemu",
                    profile.origin(is_default ? "arch" : "qemu"), name, defaults.package));
  if (profile.target.machine.empty() && defaults.machine.empty() &&
      capture({*program, "-machine", "help"}, tool_patience).output.find("(default)") ==
          std::string::npos)
    throw InputError(fmt::format(
        "{}: {} has no default machine; give one as target.machine, from: {} -machine help",
        profile.origin("arch"), name, name));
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
  if (target.kvm && (arch.host.empty() || !describe_host().system.ends_with(arch.host) ||
                     access("/dev/kvm", R_OK | W_OK) != 0)) {
    target.kvm = false;
    target.cpu = target.cpu == "host" ? "" : target.cpu;
    preparation.warnings.push_back(
        fmt::format("{}: this host has no usable KVM for {}, so the guest is emulated",
                    profile.origin("kvm"), arch.name));
  }
}

/// Adds options to the first user network, or to each.
void add_to_network(QemuConfig& config, const std::string& options, bool to_each) {
  std::vector<Words*> parts{&config.board, &config.extra};
  for (QemuConfig::Drive& drive : config.drives)
    parts.push_back(&drive.following);
  for (Words* words : parts)
    for (std::string& word : *words)
      if (QemuOptions(word).head("type") == "user") {
        word += options;
        if (!to_each)
          return;
      }
}

/// Left to itself, QEMU prints what a guest says by semihosting on standard error.
void hear_semihosting(QemuConfig& config, const Words& args) {
  bool is_wanted = false;
  for (const auto& [option, value] : qemu_arguments(args)) {
    if (option == "-semihosting-config" && QemuOptions(value.value_or("")).get("chardev"))
      return;
    is_wanted =
        is_wanted || option == "-semihosting" ||
        (option == "-semihosting-config" && QemuOptions(value.value_or("")).get("enable") != "off");
  }
  if (is_wanted)
    config.add({"-chardev", "file,id=bootfarm-semihosting,path=/dev/stdout,append=on",
                "-semihosting-config", "chardev=bootfarm-semihosting"});
}

/// Adds what no fingerprint covers, since it only serves what the profile asks for.
void complete(QemuSetup& setup, const Profile& profile) {
  QemuConfig& config = setup.config;
  // The fingerprint goes by `console.services`, so that it stays that of earlier releases.
  // Without being asked, neither systemd nor most kernels say that a daemon has crashed.
  if (config.kernel_line && profile.asks_for_daemon_reports())
    config.kernel_line->insert(0,
                               "print-fatal-signals=1 systemd.journald.forward_to_console=1 "
                               "systemd.journald.max_level_console=warning ");
  // Each run's QEMU has the kernel pick its ports.
  for (const uint16_t port : profile.target.forward)
    add_to_network(config, fmt::format(",hostfwd=tcp:127.0.0.1:0-:{}", port), false);
  // IPv6 routers advertise at random times, which no seed sets.
  if (profile.target.clock == RunClock::guest && has_virtio(profile.target)) {
    add_to_network(config, ",ipv4=on,ipv6=off", true);
    config.add({"-object", "main-loop,id=bootfarm-loop,thread-pool-min=1,thread-pool-max=1"});
  }
  hear_semihosting(config, profile.target.args);
  try {
    if (auto plain =
            config.kernel.empty() ? std::nullopt : unpack_kernel(config.kernel, profile.target))
      config.kernel =
          path_of(*(setup.made_files["kernel"] = std::make_shared<Fd>(std::move(*plain))));
  } catch (const InputError& error) {
    throw LocatedError(fmt::format("{}: kernel: {}", profile.origin("kernel"), error.what()));
  }
  setup.plans_resets = profile.plans_resets();
  setup.cycles_power =
      profile.cycle.by == Cycle::By::power && (profile.cycle.boots > 1 || profile.recovery > 0U);
  // A halted guest's own clock would never come to that moment.
  setup.outlasts_power_off =
      setup.cycles_power && profile.target.clock == RunClock::host && !profile.console.settles();
}

SharedMachine prepare_qemu(const Preparation& preparation) {
  const auto& [profile, finder, watch, fingerprint, warnings, needs, environment] = preparation;
  Target& target = profile.target;
  refuse_unbootable(profile);
  const fs::path qemu = find_qemu(profile, finder.folder_for("qemu"));
  if (target.clock != RunClock::host) {
    target.clock = choose_guest_clock(profile, qemu);
    fingerprint["clock"] = name_of(target.clock);
  }
  if (profile.checkpoint)
    fingerprint["checkpoint"] = profile.checkpoint_name();
  fit_to_host(preparation);
  finder.follow_backing_files();
  // Any -append replaces a device tree's own line, so ours begins with that.
  if (!target.dtb.empty() && !target.kernel.empty() && target.append.empty() &&
      !target.keeps_bootargs)
    target.append = bootargs_in(finder.name("dtb", "dtb", target.dtb));
  QemuSetup setup{.target = target, .folder = finder.folder_for("args")};
  try {
    setup.config = configure_qemu(target, finder);
  } catch (const LocatedError&) {
    throw;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", profile.origin("args"), error.what()));
  }
  setup.config.program = qemu;
  setup.made_files = finder.made_disks();
  complete(setup, profile);
  const fs::path folder = finder.folder_for("symbols");
  // A campaign that has moved on without them still resumes.
  if (!target.symbols.empty() && (!finder.has_copies() || fs::exists(folder / target.symbols)))
    setup.symbols = load_symbols(profile, folder);
  RoleNamer roles(finder);
  const std::string version = capture({qemu, "--version"}, tool_patience).output;
  fingerprint["qemu"] = valid_utf8(version.substr(0, version.find('\n')));
  fingerprint["qemu arguments"] = shell_line(configure_qemu(target, roles).arguments());
  if (!target.forward.empty())
    fingerprint["forward"] = fmt::format("{}", fmt::join(target.forward, " "));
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
                        .cut_power = true,
                        .freeze = true,
                        .record_disks = true,
                        .change = true,
                        .send_sysrq = !target.is_microcontroller(),
                        .locate_cpus = true,
                        .debug = true,
                        .overlap_runs = true,
                        .list_inputs = true};
  };
  const auto needs = [](const Target& target) {
    return Needs{
        .worst_memory = 128 * limits::mib + target.likely_memory_bytes(),
        .least_memory = 48 * limits::mib +
                        std::min<uint64_t>(target.likely_memory_bytes() / 4, 256 * limits::mib),
        .tasks = 4 + target.smp};
  };
  return {"QEMU", [](const Target& /*target*/) { return true; }, can, needs, prepare_qemu};
}

} // namespace bootfarm
