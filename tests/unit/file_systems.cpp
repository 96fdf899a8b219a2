#include "host/disks/file_system.hpp"
#include "scripted.hpp"

#include <fcntl.h>

namespace bootfarm {
namespace {

/// The bytes that a map says are a file's.
std::string content_by_map(const Fd& disk, const FileMap& map, const std::string& path) {
  std::string content;
  for (const FileMap::Extent& extent : map.extents)
    if (extent.owner == path)
      content += read_at(disk, extent.offset, extent.bytes);
  return content;
}

TEST_CASE("a file system's map leads to each file's bytes") {
  const ScratchFolder scratch;
  const fs::path files = scratch.path() / "files";
  const std::string name = "/boot/Größe of a long name.bin";
  std::string content;
  for (int i = 0; content.size() < 40'000; ++i)
    content += std::to_string(i);
  fs::create_directories(files / "boot");
  replace_file(files.string() + name, content);
  replace_file(files / "env.txt", "short");

  for (const std::string kind : {"12", "16", "32", "ext2", "ext4"}) {
    CAPTURE(kind);
    const fs::path image = scratch.path() / kind;
    const Fd disk = open_output(image, O_CREAT);
    fs::resize_file(image, (kind == "12" ? 2 : 40) * limits::mib);
    if (kind.starts_with("ext")) {
      REQUIRE(
          capture({require_tool("mke2fs", "e2fsprogs"), "-t", kind, "-d", files, image}).succeeded);
    } else {
      REQUIRE(capture({require_tool("mkfs.fat", "dosfstools"), "-F", kind, image}).succeeded);
      const Words copy{require_tool("mcopy", "mtools"), "-si", image, "boot", "env.txt", "::"};
      REQUIRE(run_tool({copy, files, {"LC_ALL=C.UTF-8"}}, {}).succeeded);
    }
    const Fd input = open_input(image);
    const FileMap map = map_file_system(input, partitions_of(image).front());
    CHECK(content_by_map(input, map, name).find(content.substr(0, 8000)) == 0);
    CHECK(content_by_map(input, map, name).find(content.substr(30'000)) != std::string::npos);
    CHECK(content_by_map(input, map, "/env.txt").starts_with("short"));
    CHECK(content_by_map(input, map, "/boot/").find('G') != std::string::npos);
    CHECK(content_by_map(input, map, "ext4 journal").starts_with("\xc0\x3b\x39\x98") ==
          (kind == "ext4"));
  }
}

} // namespace
} // namespace bootfarm
