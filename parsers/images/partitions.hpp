#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace bootfarm {

struct Partition {
  /// 0 for a disk without a table.
  unsigned number = 0;
  uint64_t offset = 0;
};

/// Gives up to `size` bytes of a raw disk.
using DiskReader = std::function<std::string(uint64_t offset, size_t size)>;

/// Where a disk holds ext2, ext3 or ext4: as a whole, or in the primary partitions of an MBR or a
/// GPT.
std::vector<Partition> ext_file_systems(const DiskReader& read);

} // namespace bootfarm
