#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace bootfarm {

/// What lies where in one file system.
struct FileMap {
  /// In bytes from the start of the file system.
  struct Extent {
    uint64_t offset = 0;
    uint64_t bytes = 0;
    /// A path, which for a folder ends in a slash, or the name of some metadata.
    std::string owner;
  };

  std::vector<Extent> extents;
  /// By path, a text that changes with a file's size, place, mode or time.
  std::map<std::string, std::string> files;

  void add(uint64_t offset, uint64_t bytes, const std::string& owner) {
    if (!extents.empty() && extents.back().offset + extents.back().bytes == offset &&
        extents.back().owner == owner)
      extents.back().bytes += bytes;
    else
      extents.push_back({offset, bytes, owner});
  }
};

} // namespace bootfarm
