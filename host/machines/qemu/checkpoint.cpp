#include "host/machines/qemu/checkpoint.hpp"

#include <fmt/core.h>

#include "host/machines/qemu/guest_memory.hpp"
#include "host/process/tool.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"

namespace bootfarm {
namespace {

/// The first boot writes to a layer on each drive. Runs go on from there, each in a layer of its
/// own.
void put_on_layers(QemuConfig& config, const Checkpoint& checkpoint, bool is_first_boot) {
  for (size_t number = 0; QemuConfig::Drive & drive : config.drives) {
    if (drive.is_bare())
      continue;
    const fs::path layer = checkpoint.scratch.value().path() / fmt::format("layer-{}", ++number);
    if (is_first_boot) {
      const ToolResult made = capture({require_tool("qemu-img", "qemu-utils"), "create", "-f",
                                       "qcow2", "-F", drive.format(), "-b", drive.file(), layer});
      if (!made.succeeded)
        throw HostError(std::string(trim(made.messages)));
      drive.options.set("snapshot", "off");
    }
    drive.options.set("file", layer).set("format", "qcow2");
  }
  config.add({"-object",
              fmt::format("memory-backend-file,id={},size={},mem-path={},share={}", memory_object,
                          config.memory, path_of(checkpoint.memory), is_first_boot ? "on" : "off"),
              "-machine", fmt::format("memory-backend={}", memory_object)});
}

} // namespace

QemuConfig configure_first_boot(QemuConfig config, Checkpoint& checkpoint) {
  checkpoint.memory = make_memory_file();
  checkpoint.state = make_memory_file();
  checkpoint.scratch.emplace();
  put_on_layers(config, checkpoint, true);
  return config;
}

QemuConfig configure_restore(QemuConfig config, const Target& target,
                             const Checkpoint& checkpoint) {
  put_on_layers(config, checkpoint, false);
  // QEMU 7.2 does not arm some timers again when it restores a machine, so a guest would never
  // wake. One that is set before the restore fires right after it, and the kernel sets the next.
  for (uint64_t cpu = 0; target.arch->timer_address != 0 && cpu < target.smp; ++cpu)
    config.add({"-device", fmt::format("loader,addr={},data=1000,data-len=8",
                                       target.arch->timer_address + 8 * cpu)});
  // A restore takes the kernel from the saved memory, yet QEMU would read and copy its file first.
  const fs::path blank = checkpoint.scratch.value().path() / "blank";
  replace_file(blank, std::string(4 * limits::kib, '\0'));
  for (std::string* file : {&config.kernel, &config.initrd})
    if (target.arch->takes_any_kernel && !file->empty())
      *file = blank;
  config.add({"-incoming", "defer"});
  return config;
}

} // namespace bootfarm
