#include "host/faults/preparation.hpp"

#include <fmt/core.h>

#include "host/faults/shim.hpp"
#include "host/process/spawn.hpp"
#include "host/shipped.hpp"
#include "models/errors.hpp"
#include "models/faults/injection.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

using enum FaultKind;

std::string shim_order(const Fault& fault, size_t index) {
  if (fault.kind == pid1_delay) {
    const auto ms = std::chrono::ceil<std::chrono::milliseconds>(fault.delay.value_or(0s)).count();
    return fmt::format("{} hold {}\n", index, fault.delay ? std::to_string(ms) : "");
  }
  if (fault.kind == check_failure)
    return fmt::format("{} spoil {}\n", index, fault.path);
  return fmt::format("{} {} \n", index, fault.kind == panic ? "exit" : "block-proc");
}

/// QEMU's blkdebug driver fails the reads, beneath the image's format.
void spoil_reads(QemuWords& qemu, const Fault& fault, const std::vector<QemuWords::Drive>& drives) {
  if (fault.disk > drives.size() || drives[fault.disk - 1].is_bare)
    throw Obstacle(
        fmt::format("the target has no disk {} in target.disk or in a -drive", fault.disk));
  std::string& word = qemu.words[drives[fault.disk - 1].place];
  QemuOptions options(word);
  const std::string file = options.get("file").value_or("");
  const std::string format = options.get("format").value_or(image_format(file));
  std::erase_if(options.entries(),
                [](const auto& entry) { return entry.key == "file" || entry.key == "format"; });
  options.set("driver", "raw")
      .set("file.driver", "blkdebug")
      .set("file.image.driver", format)
      .set("file.image.file.filename", file);
  options.set("file.inject-error.0.event", "read_aio").set("file.inject-error.0.errno", "5");
  if (fault.sector)
    options.set("file.inject-error.0.sector", std::to_string(*fault.sector));
  word = options.text();
}

/// QEMU may refuse a machine that a fault has changed, which is no news about the profile.
void try_starting(QemuWords qemu) {
  qemu.words.emplace_back("-S");
  const Captured start = capture(qemu.words, 1s);
  if (!start.timed_out)
    throw Obstacle(fmt::format("QEMU refuses to start so: {}", trim(start.messages)));
}

QemuWords faulted_words(const Profile& profile, QemuWords qemu, unsigned drawn,
                        const fs::path& folder) {
  const auto is_drawn = [&](size_t i) { return (drawn >> i & 1U) != 0; };
  std::string orders;
  for (size_t i = 0; i < profile.faults.size(); ++i)
    if (is_drawn(i) && uses_shim(profile.faults[i]))
      orders += shim_order(profile.faults[i], i);
  if (!orders.empty()) {
    if (profile.target.is_microcontroller())
      throw Obstacle("it needs Linux, and a Cortex-M board runs firmware");
    fs::create_directories(folder);
    install_shim(qemu, fault_shim(profile.target.arch.value()), orders, folder);
  }
  const auto before = qemu.words;
  const auto drives = qemu.drives();
  for (size_t i = 0; i < profile.faults.size(); ++i) {
    const Fault& fault = profile.faults[i];
    if (is_drawn(i) && fault.kind == low_memory)
      qemu.set("-m", fmt::format("{}M", fault.memory_bytes / limits::mib));
    else if (is_drawn(i) && fault.kind == disk_error)
      spoil_reads(qemu, fault, drives);
  }
  if (qemu.words != before)
    try_starting(qemu);
  return qemu;
}

void prepare_variants(const Profile& profile, Experiment& experiment) {
  unsigned at_launch = 0;
  unsigned certain = 0;
  for (size_t i = 0; i < profile.faults.size(); ++i) {
    const Fault& fault = profile.faults[i];
    at_launch |=
        uses_shim(fault) || fault.kind == low_memory || fault.kind == disk_error ? 1U << i : 0U;
    certain |= fault.probability == 1 ? 1U << i : 0U;
  }
  if (at_launch != 0 && profile.checkpoint)
    throw Obstacle("it acts before the checkpoint; try it with --set target.checkpoint=");
  experiment.scratch = std::make_shared<const ScratchFolder>();
  // In rising order, so that a set's launch faults alone come before it.
  for (unsigned drawn = 1; drawn < 1U << profile.faults.size(); ++drawn) {
    const unsigned changing = drawn & at_launch;
    if (changing == 0 || (certain & at_launch & ~drawn) != 0)
      continue;
    const fs::path folder = experiment.scratch->path() / std::to_string(drawn);
    experiment.faulted_argv[drawn] =
        changing == drawn ? faulted_words(profile, {experiment.base.argv}, drawn, folder).words
                          : experiment.faulted_argv.at(changing);
  }
}

} // namespace

void prepare_faults(Profile& profile, Experiment& experiment) {
  for (const Fault& fault : profile.faults)
    if (profile.target.is_command() && fault.kind != marker_removal && fault.kind != noise &&
        fault.kind != freeze)
      throw Obstacle(
          fmt::format("{} needs QEMU, and the target is a command", name_of(fault.kind)));
  try {
    prepare_variants(profile, experiment);
  } catch (const Obstacle&) {
    const auto by_shim = std::ranges::find_if(
        profile.faults, [](const Fault& fault) { return fault.kind == panic && uses_shim(fault); });
    if (by_shim == profile.faults.end())
      throw;
    // From the last stage but one, since SysRq must not be typed at a boot loader.
    if (profile.stages.size() > 1)
      by_shim->stage = profile.stages.size() - 2;
    by_shim->delay = 0s;
    experiment.faulted_argv.clear();
    prepare_variants(profile, experiment);
  }
  experiment.base.eager = std::ranges::any_of(profile.faults, [](const Fault& fault) {
    return fault.stage && fault.kind != marker_removal;
  });
}

} // namespace bootfarm
