#include "host/machines/qemu/checkpoint.hpp"

#include <set>

#include <fmt/core.h>

#include "host/machines/qemu/first_boot.hpp"
#include "host/experiment/experiment.hpp"
#include "host/machines/qemu/shim.hpp"
#include "host/experiment/sources.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

constexpr int tries = 5;

/// Puts a layer on each drive, for the first boot's writes. Runs go on from there, each in a layer
/// of its own. Gives their files.
std::set<std::string> add_layers(QemuWords& qemu, const fs::path& folder, bool for_first_boot) {
  std::set<std::string> layers;
  for (const auto& drive : qemu.drives()) {
    if (drive.is_bare)
      continue;
    const fs::path layer = folder / fmt::format("layer-{}", drive.place);
    QemuOptions options(qemu.words[drive.place]);
    if (for_first_boot) {
      const ToolResult made = capture(
          {require_tool("qemu-img", "qemu-utils"), "create", "-f", "qcow2", "-F",
           options.get("format").value_or(image_format(drive.file)), "-b", drive.file, layer});
      if (!made.succeeded)
        throw HostError(fmt::format("cannot take the checkpoint: {}", trim(made.messages)));
      options.set("snapshot", "off");
    }
    qemu.words[drive.place] = options.set("file", layer).set("format", "qcow2").text();
    layers.insert(layer);
  }
  return layers;
}

void add_memory(QemuWords& qemu, const Fd& memory, bool shared) {
  qemu.words.insert(
      qemu.words.end(),
      {"-object",
       fmt::format("memory-backend-file,id={},size={},mem-path={},share={}", memory_object,
                   qemu.get("-m").value(), path_of(memory), shared ? "on" : "off"),
       "-machine", fmt::format("memory-backend={}", memory_object)});
}

/// QEMU 7.2 does not arm RISC-V's timers again when it restores a machine, so a guest would never
/// wake. One that is set before the restore fires right after it, and the kernel sets the next.
void wake_riscv_timers(QemuWords& qemu, unsigned harts) {
  constexpr uint64_t first_mtimecmp = 0x2004000;
  for (unsigned hart = 0; hart < harts; ++hart)
    qemu.words.insert(
        qemu.words.end(),
        {"-device", fmt::format("loader,addr={},data=1000,data-len=8", first_mtimecmp + 8 * hart)});
}

/// A restore takes the kernel from the saved memory, yet QEMU would read and copy its file first.
/// Only on Arm does it take any file for one.
void blank_boot_files(QemuWords& qemu, const fs::path& folder) {
  replace_file(folder / "blank", std::string(4 * limits::kib, '\0'));
  for (const auto* option : {"-kernel", "-initrd"})
    if (qemu.get(option))
      qemu.set(option, folder / "blank");
}

void refuse_other_drives(FirstBoot& boot, const std::set<std::string>& layers,
                         const Profile& profile) {
  for (const auto& drive : boot.ask("query-block"))
    if (drive.contains("inserted") && !drive["inserted"].value("ro", false) &&
        !layers.contains(drive["inserted"].value("file", "")))
      throw InputError(
          fmt::format("{}: checkpoint: what the guest writes to {} would be lost; give that drive "
                      "in target.disk, or as -drive file=…",
                      profile.origin("checkpoint"), drive.value("device", "")));
}

bool try_checkpoint(const Experiment& experiment, QemuWords qemu, Checkpoint& checkpoint,
                    bool is_last_try, const std::function<void()>& heed) {
  checkpoint.memory = make_memory_file();
  checkpoint.state = make_memory_file();
  const auto layers = add_layers(qemu, checkpoint.scratch.path(), true);
  add_memory(qemu, checkpoint.memory, true);
  LaunchSpec spec = experiment.base;
  spec.argv = qemu.words;
  std::ranges::copy(qmp_arguments(), std::back_inserter(spec.argv));
  FirstBoot boot(spec, *experiment.rules, checkpoint.memory, heed);
  boot.ask("qmp_capabilities");
  refuse_other_drives(boot, layers, experiment.profile());
  if (!boot.run_to_checkpoint() || (boot.has_met_known_bug() && !is_last_try))
    return false;
  // QEMU 11 takes no plain file as "fd:", and "file:" came with 8.2.
  const auto version = boot.ask("query-version").at("qemu");
  const bool by_path =
      std::pair(version.value("major", 0), version.value("minor", 0)) >= std::pair(8, 2);
  checkpoint.state_uri = by_path ? "file:" + path_of(checkpoint.state) : "fd:4";
  checkpoint.seed_address = boot.save(checkpoint.state, by_path);
  checkpoint.console = boot.console().value_or(Stream{});
  return !checkpoint.console.empty();
}

} // namespace

std::vector<std::string> Checkpoint::seed_arguments(uint64_t seed) const {
  return {"-device", fmt::format("loader,addr={},data={},data-len=8", seed_address,
                                 seed | uint64_t{1} << 63U)};
}

void take_checkpoint(Experiment& experiment, const std::function<void()>& heed) {
  const Profile& profile = experiment.profile();

  auto checkpoint = std::make_shared<Checkpoint>();
  QemuWords qemu{experiment.base.argv};
  try {
    install_shim(qemu, fault_shim(profile.target.arch.value()), "0 keep \n",
                 checkpoint->scratch.path());
  } catch (const FaultNotInjectable& obstacle) {
    throw InputError(fmt::format("{}: checkpoint: runs could not get fresh entropy: {}",
                                 profile.origin("checkpoint"), obstacle.what()));
  }
  for (int tried = 1; !try_checkpoint(experiment, qemu, *checkpoint, tried == tries, heed); ++tried)
    if (tried == tries)
      throw InputError(
          fmt::format("{}: checkpoint: the guest gets past the next stage before it can be held; "
                      "choose a stage that init or a later program prints, with work after it",
                      profile.origin("checkpoint")));
  add_layers(qemu, checkpoint->scratch.path(), false);
  add_memory(qemu, checkpoint->memory, false);
  if (profile.target.arch == Arch::rv64)
    wake_riscv_timers(qemu, profile.target.smp);
  else if (profile.target.arch != Arch::x86_64)
    blank_boot_files(qemu, checkpoint->scratch.path());
  qemu.set("-incoming", "defer");
  experiment.base.argv = std::move(qemu.words);
  experiment.base.checkpoint = std::move(checkpoint);
}

} // namespace bootfarm
