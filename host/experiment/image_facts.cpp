#include "host/experiment/image_facts.hpp"

#include <fmt/core.h>

#include "host/qemu/architecture.hpp"
#include "models/errors.hpp"
#include "parsers/images/kernel_image.hpp"

namespace bootfarm {

std::optional<Arch> architecture_of_kernel(const fs::path& kernel) {
  std::string head;
  read_decompressed(kernel, [&](std::string_view piece) {
    if (head.empty())
      head = piece;
  });
  return kernel_architecture(head);
}

ImageFacts image_facts(const Experiment& experiment) {
  ImageFacts facts;
  if (const auto arch = experiment.profile().target.arch)
    facts.console = architecture(*arch).console;
  for (const Input& input : experiment.inputs) {
    if (input.role == "kernel") {
      facts.kernel_arch = architecture_of_kernel(input.path);
      facts.kernel_bytes = fs::file_size(input.path);
    } else if (input.role == "initrd") {
      facts.initrd_bytes = fs::file_size(input.path);
    }
  }
  return facts;
}

void copy_as_raw(const fs::path& disk, const std::string& format, const fs::path& copy) {
  const ToolResult result =
      capture({require_tool("qemu-img", "qemu-utils"), "convert", "--force-share", "-f", format,
               "-O", "raw", fs::absolute(disk), copy});
  if (!result.succeeded)
    throw HostError(fmt::format("cannot copy {}: {}", disk.string(), result.messages));
}

std::vector<Partition> ext_file_systems(const fs::path& raw_disk) {
  const Fd disk = open_input(raw_disk);
  return ext_file_systems(
      [&](uint64_t offset, size_t size) { return read_at(disk, offset, size); });
}

ToolResult run_debugfs(const fs::path& raw_disk, const Partition& partition,
                     const std::string& script, bool writable) {
  // Links, since debugfs gives a meaning to "?", quotes and line ends in a name.
  const ScratchFolder scratch;
  fs::create_symlink(fs::absolute(raw_disk), scratch.path() / "disk");
  fs::create_symlink(fs::absolute(raw_disk).parent_path(), scratch.path() / "beside");
  replace_file(scratch.path() / "script", script);
  std::vector<std::string> words{require_tool("debugfs", "e2fsprogs"), "-f", "script",
                                 fmt::format("disk?offset={}", partition.offset)};
  if (writable)
    words.insert(words.begin() + 1, "-w");
  return run_tool({words, scratch.path()}, {});
}

std::vector<Partition> partitions_with(const fs::path& raw_disk, const std::string& file) {
  auto found = ext_file_systems(raw_disk);
  std::erase_if(found, [&](const Partition& partition) {
    return run_debugfs(raw_disk, partition, fmt::format("stat {}\n", file), false)
               .output.find("\nInode: ") == std::string::npos;
  });
  return found;
}

} // namespace bootfarm
