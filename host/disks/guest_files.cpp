#include "host/disks/guest_files.hpp"

#include "host/disks/ext2fs.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"
#include "parsers/images/cpio.hpp"
#include "parsers/pattern.hpp"

#include <fmt/format.h>

#include <deque>
#include <sstream>

namespace bootfarm {
namespace {

void require_readable_size(uint64_t bytes, const std::string& path) {
  if (bytes > limits::debug_file_bytes)
    throw InputError(
        fmt::format("{} in the image is over {}", path, format_size(limits::debug_file_bytes)));
}

std::optional<GuestFile> read_from_ext(const Fd& raw, uint64_t offset, const std::string& path) {
  ext2_filsys system = nullptr;
  if (ext2fs_open2(path_of(raw).c_str(), fmt::format("offset={}", offset).c_str(), EXT2_FLAG_64BITS,
                   0, 0, unix_io_manager, &system) != 0)
    return std::nullopt;
  const std::unique_ptr<struct_ext2_filsys, decltype(&ext2fs_free)> owner(system, ext2fs_free);
  const auto read = [&](const std::string& name, unsigned type) -> std::optional<std::string> {
    ext2_ino_t number = 0;
    ext2_file_t file = nullptr;
    if (ext2fs_namei(system, EXT2_ROOT_INO, EXT2_ROOT_INO, name.c_str(), &number) != 0 ||
        ext2fs_file_open(system, number, 0, &file) != 0)
      return std::nullopt;
    const std::unique_ptr<ext2_file, decltype(&ext2fs_file_close)> open(file, ext2fs_file_close);
    ext2_inode* inode = ext2fs_file_get_inode(file);
    if ((inode->i_mode & LINUX_S_IFMT) != type)
      return std::nullopt;
    if (ext2fs_is_fast_symlink(inode) != 0)
      return std::string(reinterpret_cast<const char*>(&inode->i_block[0]), inode->i_size);
    require_readable_size(EXT2_I_SIZE(inode), name);
    std::string content(EXT2_I_SIZE(inode), '\0');
    const bool is_read =
        ext2fs_file_read(file, content.data(), static_cast<unsigned>(content.size()), nullptr) == 0;
    return is_read ? std::optional(std::move(content)) : std::nullopt;
  };
  const auto found =
      resolve_links(path, [&](const std::string& name) { return read(name, LINUX_S_IFLNK); });
  auto content = found ? read(*found, LINUX_S_IFREG) : std::nullopt;
  return found && content ? std::optional(GuestFile{*found, std::move(*content)}) : std::nullopt;
}

std::optional<GuestFile> read_from_squashfs(const Fd& raw, uint64_t offset,
                                            const std::string& path) {
  const auto unsquash = [&](const char* verb, const Words& names) {
    Words words{require_tool("unsquashfs", "squashfs-tools"),
                "-no-wildcards",
                "-offset",
                std::to_string(offset),
                verb,
                path_of(raw)};
    words.insert(words.end(), names.begin(), names.end());
    std::string output;
    run_tool({words}, {.on_output = [&](std::string_view piece) {
               require_readable_size(output.append(piece).size(), path);
             }});
    return output;
  };
  // unsquashfs follows no link that starts with a slash.
  static const Pattern entry(R"(^([-l])[-\w]{9} .*? squashfs-root(/.*?)(?: -> (.*))?$)");
  FileTree tree;
  std::istringstream listing(unsquash("-lls", {}));
  for (std::string line; std::getline(listing, line);)
    if (const auto parts = entry.groups(line); !parts.empty() && parts[1] == "l")
      tree.links[std::string(parts[2])] = parts[3];
    else if (!parts.empty())
      tree.files[std::string(parts[2])];
  const auto found = tree.resolve(path);
  return found ? std::optional(GuestFile{*found, unsquash("-cat", {*found})}) : std::nullopt;
}

} // namespace

std::optional<GuestFile> read_from_disk(const DiskFile& disk, const std::string& path) {
  const Fd raw = open_as_raw(disk);
  for (const Partition& partition : partitions_of(path_of(raw))) {
    if (auto file = partition.file_system.starts_with("ext")
                        ? read_from_ext(raw, partition.offset, path)
                        : std::nullopt)
      return file;
    if (auto file = partition.file_system == "squashfs"
                        ? read_from_squashfs(raw, partition.offset, path)
                        : std::nullopt)
      return file;
  }
  return std::nullopt;
}

std::optional<GuestFile> read_from_initrd(const fs::path& initrd, const std::string& path) {
  std::deque<std::string> archives;
  FileTree tree;
  Fd packed = open_input(initrd);
  // A plain archive, as with microcode, may have a packed one behind it.
  while (true) {
    std::string& plain = archives.emplace_back();
    read_decompressed(path_of(packed), [&](std::string_view piece) {
      require_readable_size(plain.append(piece).size(), "the initrd");
    });
    const bool is_cpio = plain.starts_with("07070");
    const std::string_view rest = is_cpio ? read_cpio(plain, tree) : plain;
    if (rest.empty() || (!is_cpio && archives.size() > 1))
      break;
    packed = make_scratch_file();
    write_at(packed, 0, rest, "a copy of the initrd");
    if (!is_cpio)
      return read_from_disk({path_of(packed), "raw"}, path);
  }
  const auto found = tree.resolve(path);
  return found ? std::optional(GuestFile{*found, std::string(tree.files.at(*found))})
               : std::nullopt;
}

} // namespace bootfarm
