#pragma once

#include "host/files.hpp"
#include "host/process/tool.hpp"

namespace bootfarm {

/// A disk image, with QEMU's name for its format.
struct DiskFile {
  std::string path;
  std::string format;
};

struct Partition {
  /// From 1, or 0 for a file system on the whole disk.
  unsigned number = 0;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  /// Its name in the partition table, or else its file system's.
  std::string label;
  /// As blkid has it, such as "ext4" or "vfat".
  std::string file_system;
};

/// QEMU's name for a disk's format, by the file's content.
std::string image_format(const fs::path& image);

/// Writes a disk of any format as a sparse raw file.
void copy_as_raw(const fs::path& disk, const std::string& format, const fs::path& copy);

/// The disk itself if it is raw, and else such a copy, for reading.
Fd open_as_raw(const DiskFile& disk);

/// A disk's size as its guest sees it.
uint64_t virtual_size(const DiskFile& disk);

/// An empty qcow2 on top of `base`, which takes all that is written.
Fd make_overlay(const DiskFile& base);

/// The whole disk first, and then its partitions.
std::vector<Partition> partitions_of(const fs::path& raw_disk);
std::vector<Partition> ext_file_systems(const fs::path& raw_disk);

/// The ext file systems that have `file`, a path without blanks.
std::vector<Partition> partitions_with(const fs::path& raw_disk, const std::string& file);

/// Runs debugfs commands on one file system of a disk. In them, "beside" is the disk's folder.
ToolResult run_debugfs(const fs::path& raw_disk, const Partition& partition,
                       const std::string& script, bool writable);

} // namespace bootfarm
