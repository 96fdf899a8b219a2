#include "host/disks/disk_image.hpp"

#include <blkid/blkid.h>
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include "models/errors.hpp"

namespace bootfarm {

std::string image_format(const fs::path& image) {
  struct Magic {
    size_t offset;
    std::string_view bytes;
    const char* format;
  };
  using namespace std::string_view_literals;
  constexpr std::array magics{Magic{0, "QFI\xfb\0\0\0\1"sv, "qcow"},
                              Magic{0, "QFI\xfb", "qcow2"},
                              Magic{0, "QED\0"sv, "qed"},
                              Magic{0, "KDMV", "vmdk"},
                              Magic{0, "# Disk DescriptorFile", "vmdk"},
                              Magic{0, "conectix", "vpc"},
                              Magic{0, "vhdxfile", "vhdx"},
                              Magic{64, "\x7f\x10\xda\xbe", "vdi"}};
  const std::string head = read_at(open_input(image), 0, 128);
  for (const auto& [offset, bytes, format] : magics)
    if (head.size() > offset && head.compare(offset, bytes.size(), bytes) == 0)
      return format;
  return "raw";
}

void copy_as_raw(const fs::path& disk, const std::string& format, const fs::path& copy) {
  const ToolResult result =
      capture({require_tool("qemu-img", "qemu-utils"), "convert", "--force-share", "-f", format,
               "-O", "raw", fs::absolute(disk), fs::absolute(copy)});
  if (!result.succeeded)
    throw HostError(fmt::format("cannot copy {}: {}", disk.string(), result.messages));
}

Fd open_as_raw(const DiskFile& disk) {
  if (disk.format == "raw")
    return open_input(disk.path);
  Fd copy = make_scratch_file();
  copy_as_raw(disk.path, disk.format, path_of(copy));
  return copy;
}

uint64_t virtual_size(const DiskFile& disk) {
  if (disk.format == "raw")
    return (fs::file_size(disk.path) + 511) / 512 * 512;
  const ToolResult info = capture({require_tool("qemu-img", "qemu-utils"), "info", "--force-share",
                                   "--output=json", "-f", disk.format, disk.path});
  if (!info.succeeded)
    throw HostError(std::string(trim(info.messages)));
  return nlohmann::json::parse(info.output).at("virtual-size");
}

Fd make_overlay(const DiskFile& base) {
  Fd overlay = make_scratch_file();
  const ToolResult made = capture({require_tool("qemu-img", "qemu-utils"), "create", "-f", "qcow2",
                                   "-F", base.format, "-b", base.path, path_of(overlay)});
  if (!made.succeeded)
    throw HostError(std::string(trim(made.messages)));
  return overlay;
}

std::vector<Partition> partitions_of(const fs::path& raw_disk) {
  const Fd disk = open_input(raw_disk);
  const std::unique_ptr<blkid_struct_probe, decltype(&blkid_free_probe)> probe(blkid_new_probe(),
                                                                               blkid_free_probe);
  std::vector<Partition> found{{.bytes = fs::file_size(raw_disk)}};
  blkid_probe_set_device(probe.get(), disk.get(), 0, 0);
  blkid_partlist table = blkid_probe_get_partitions(probe.get());
  for (int i = 0; table != nullptr && i < blkid_partlist_numof_partitions(table); ++i) {
    blkid_partition entry = blkid_partlist_get_partition(table, i);
    const char* name = blkid_partition_get_name(entry);
    found.push_back({static_cast<unsigned>(blkid_partition_get_partno(entry)),
                     512 * static_cast<uint64_t>(blkid_partition_get_start(entry)),
                     512 * static_cast<uint64_t>(blkid_partition_get_size(entry)),
                     name != nullptr ? name : ""});
  }
  for (Partition& partition : found) {
    const char* type = "";
    const char* label = "";
    if (blkid_probe_set_device(probe.get(), disk.get(), static_cast<blkid_loff_t>(partition.offset),
                               0) == 0 &&
        blkid_do_probe(probe.get()) == 0) {
      blkid_probe_lookup_value(probe.get(), "TYPE", &type, nullptr);
      blkid_probe_lookup_value(probe.get(), "LABEL", &label, nullptr);
    }
    partition.file_system = type;
    partition.label = valid_utf8(partition.label.empty() ? label : partition.label);
  }
  return found;
}

std::vector<Partition> ext_file_systems(const fs::path& raw_disk) {
  auto found = partitions_of(raw_disk);
  std::erase_if(found, [](const Partition& one) { return !one.file_system.starts_with("ext"); });
  return found;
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
