#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bootfarm {

/// A guest's program, in which a run may have a bug planted.
struct WatchedCode {
  /// Its ELF file.
  std::string file;
  /// It runs at the addresses that it was linked for, and is not mapped from a file.
  bool is_firmware = false;
  /// Its .text section.
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  /// In order. A run tells of each whether it ran, unless it has patches, and then tells of those.
  std::vector<uint64_t> watched;

  uint64_t page_of(uint64_t at) const;
  /// Pages are changed one at a time, so a patch has to lie in one.
  bool can_patch(uint64_t at, size_t bytes) const { return page_of(at) == page_of(at + bytes - 1); }
};

} // namespace bootfarm
