
#include <fmt/core.h>

#include "host/disks/guest_files.hpp"
#include "host/machines/qemu/first_boot.hpp"
#include "host/machines/qemu/guest_clock.hpp"
#include "host/machines/qemu/guest_timed_qemu.hpp"
#include "host/machines/qemu/polled_qemu.hpp"
#include "host/process/tool.hpp"

namespace bootfarm {
namespace {

struct FirstBootMachine : Machine {
  SharedSetup setup;
  std::shared_ptr<const ConsoleRules> rules;
  std::shared_ptr<SavedBoot> saved = std::make_shared<SavedBoot>();

  std::unique_ptr<Instance> start(Launch launch, Sink sink) const override {
    return std::make_shared<FirstBoot>(setup, rules, saved, std::move(launch), std::move(sink))
        ->start();
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw InputError(fmt::format("{}: checkpoint: {}", rules->profile.origin("checkpoint"), why));
  }

  SharedMachine restored() const {
    if (!saved->refusal.empty())
      refuse(saved->refusal);
    if (!saved->is_whole)
      return nullptr;
    QemuSetup after = *setup;
    after.checkpoint = saved->checkpoint;
    after.config = configure_restore(after.config, after.target, *after.checkpoint);
    return qemu_machine_of(std::move(after));
  }
};

class QemuMachine : public Machine {
public:
  explicit QemuMachine(SharedSetup setup) : setup_(std::move(setup)) {}

  std::unique_ptr<Instance> start(Launch launch, Sink sink) const override {
    if (setup_->target.clock == RunClock::guest)
      return std::make_shared<GuestTimedQemu>(setup_, std::move(launch), std::move(sink))->start();
    if (setup_->target.clock == RunClock::guest_polled)
      return std::make_shared<PolledQemu>(setup_, std::move(launch), std::move(sink))->start();
    return std::make_shared<HostTimedQemu>(setup_, std::move(launch), std::move(sink))->start();
  }

  std::string command_line(const Launch& launch) const override {
    return fmt::format("{} -seed {}", shell_line(setup_->config.argv()), launch.spec.seed);
  }

  std::vector<DiskFile> writable_disks() const override {
    return bootfarm::writable_disks(setup_->config);
  }

  std::optional<GuestFile> guest_file(const std::string& path) const override {
    // An initramfs hands over to the root on a disk, whose programs then count.
    for (const QemuConfig::Drive& drive : setup_->config.drives)
      if (auto file = drive.file().empty() ? std::nullopt
                                           : read_from_disk({drive.file(), drive.format()}, path))
        return file;
    const std::string& initrd = setup_->config.initrd;
    return initrd.empty() ? std::nullopt : read_from_initrd(initrd, path);
  }

  void try_changes(const MachineChanges& changes) const override {
    QemuConfig changed =
        apply_changes(setup_->config, setup_->target, changes, *setup_->shim_images);
    if (!changes.changes_hardware())
      return;
    // QEMU may refuse a machine that a fault has changed, which is no news about the profile.
    changed.add({"-S"});
    if (const ToolResult start = capture(changed.argv(), 1s); !start.timed_out)
      throw FaultNotInjectable(fmt::format("QEMU refuses to start so: {}", trim(start.messages)));
  }

  SharedMachine with_debugger(const std::string& address) const override {
    QemuSetup debugged = *setup_;

    debugged.debugger = address;
    return qemu_machine_of(std::move(debugged));
  }

  CheckpointBoot boot_to_checkpoint(
      const std::shared_ptr<const ConsoleRules>& rules) const override {
    const auto first = std::make_shared<FirstBootMachine>();
    first->rules = rules;
    QemuSetup setup = *setup_;
    try {
      setup.config = setup.shim_images->with_shim(setup.config, setup.target, "0 keep \n");
    } catch (const FaultNotInjectable& reason) {
      first->refuse(fmt::format("runs could not get fresh entropy: {}", reason.what()));
    }
    first->setup = std::make_shared<const QemuSetup>(std::move(setup));
    return {first, [first] { return first->restored(); }};
  }

private:
  SharedSetup setup_;
};

} // namespace

SharedMachine qemu_machine_of(QemuSetup setup) {
  return std::make_shared<QemuMachine>(std::make_shared<const QemuSetup>(std::move(setup)));
}

Process start_qemu(const QemuSetup& setup, const Launch& launch, const std::vector<Fd>& sockets,
                   RunDisks& disks, const Words& more) {
  QemuConfig config =
      apply_changes(setup.config, setup.target, launch.spec.changes, *setup.shim_images,
                    [&](QemuConfig& changed) {
                      disks.lay(changed, launch, setup.cycles_power || launch.keeps_disks, 4);
                    });
  config.add(more);
  // QEMU then halts at a reset, so that the console of one boot is read before the next begins.
  if (setup.plans_resets)
    config.add({"-no-shutdown"});
  config.add({"-seed", std::to_string(launch.spec.seed), "-S", "-chardev",
              "socket,id=bootfarm-qmp,fd=3", "-qmp", "chardev:bootfarm-qmp"});
  if (setup.is_debugged())
    config.add({"-gdb", "tcp:" + setup.debugger});
  ProcessSpec command{.folder = setup.folder, .environment = launch.environment};
  command.environment.push_back(
      fmt::format("BOOTFARM_DISK_DELAY_NS={}", launch.spec.changes.disk_delay.count()));
  if (setup.target.is_microcontroller())
    command.environment.emplace_back("BOOTFARM_CORTEX_M=1");
  // A board's sound card would otherwise play on the host's.
  command.environment.emplace_back("QEMU_AUDIO_DRV=none");
  std::ranges::transform(sockets, std::back_inserter(command.descriptors), &Fd::get);
  Fd state;
  if (const auto& checkpoint = setup.checkpoint) {
    config.add(
        {"-device", fmt::format("loader,addr={},data={},data-len=8", checkpoint->seed_address,
                                launch.spec.seed | uint64_t{1} << 63U)});
    // It is opened anew, since each QEMU reads it from the start.
    state = open_input(path_of(checkpoint->state));
    command.descriptors.push_back(state.get());
  }
  if (setup.target.clock == RunClock::guest)
    std::ranges::copy(clock_environment(launch.pace.is_eager ? "eager" : "on"),
                      std::back_inserter(command.environment));
  command.argv = config.argv();
  return spawn(command, Attachment::own_group);
}

} // namespace bootfarm
