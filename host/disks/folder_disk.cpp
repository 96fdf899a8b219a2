#include "host/disks/folder_disk.hpp"

#include <unistd.h>

#include <bit>
#include <map>
#include <set>

#include <fmt/core.h>

#include "host/process/tool.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"

namespace bootfarm {
namespace {

std::set<fs::path> files_under(const fs::path& folder) {
  std::set<fs::path> files;
  std::map<fs::path, size_t> entries;
  const auto require_few = [](const fs::path& place, size_t count, size_t limit) {
    if (count > limit)
      throw InputError(fmt::format("{} has over {} files; make a disk image of it, and give that",
                                   place.string(), limit));
  };
  for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
    files.insert(file);
    require_few(folder, files.size(), limits::folder_files);
    require_few(file.parent_path(), ++entries[file.parent_path()], limits::folder_entries);
  }
  return files;
}

} // namespace

std::string sha256_of_folder(const fs::path& folder) {
  Sha256 hash;
  hash.add(fs::canonical(folder).filename().string());
  for (const fs::path& file : files_under(folder)) {
    const fs::file_status status = fs::symlink_status(file);
    hash.add(fmt::format("{}{}{:o} {}{}", file.lexically_relative(folder).string(), '\0',
                         static_cast<unsigned>(status.permissions()),
                         fs::is_symlink(status)        ? "> " + fs::read_symlink(file).string()
                         : fs::is_regular_file(status) ? sha256_of_file(file)
                                                       : "",
                         '\0'));
  }
  return hash.hex();
}

void make_disk_of_folder(const fs::path& folder, const Fd& disk) {
  const auto files = files_under(folder);
  uint64_t bytes = 2 * limits::mib;
  for (const fs::path& file : files)
    bytes +=
        8 * limits::kib + (fs::is_regular_file(fs::symlink_status(file)) ? fs::file_size(file) : 0);
  // An SD card's size is a power of two, and the spare room is only a hole.
  bytes = std::bit_ceil(bytes + bytes / 8);
  // Its UUID and its own times are fixed, so that the guest sees the same disk in each campaign.
  constexpr auto uuid = "b007fa53-0000-4000-8000-000000000000";
  const ToolResult made = run_tool({{require_tool("mke2fs", "e2fsprogs"),
                                     "-q",
                                     "-F",
                                     "-t",
                                     "ext2",
                                     "-b",
                                     "4096",
                                     "-m",
                                     "0",
                                     "-N",
                                     std::to_string(files.size() + 64),
                                     "-U",
                                     uuid,
                                     "-E",
                                     fmt::format("hash_seed={}", uuid),
                                     "-L",
                                     fs::canonical(folder).filename(),
                                     "-d",
                                     folder,
                                     path_of(disk),
                                     std::to_string(bytes / 4096)},
                                    {},
                                    {"E2FSPROGS_FAKE_TIME=1577836800"}},
                                   {});
  if (!made.succeeded)
    throw HostError(
        fmt::format("cannot make a disk of {}: {}", folder.string(), trim(made.messages)));
}

} // namespace bootfarm
