#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "models/time.hpp"

namespace bootfarm {

constexpr uint64_t sector_bytes = 512;

/// What one run wrote to its disks, in the one order in which it happened on all of them.
struct Recording {
  struct Disk {
    /// The file's name, for reports.
    std::string name;
    /// Without a cache, as on an SD card or a flash chip, a write is safe as soon as it is done.
    bool has_cache = true;
    uint64_t bytes = 0;
    /// The sectors at which its partitions begin and end, in order.
    std::vector<uint64_t> boundaries;
    /// The sectors that a write is never torn just before, in order. These are the second halves of
    /// ext superblocks: Linux relies on one being written whole, as flash does within a page.
    std::vector<uint64_t> untorn;
  };

  struct Write {
    size_t disk = 0;
    uint64_t sector = 0;
    uint64_t sectors = 0;
    /// Its first sector in the file of the recording's data. None if it wrote zeros.
    std::optional<uint64_t> data;
    /// No two times in a recording are the same.
    Duration at{};
    /// Until then, a cut may lose it.
    Duration safe_at = Duration::max();
  };

  struct Flush {
    size_t disk = 0;
    Duration at{};
  };

  std::vector<Disk> disks;
  std::vector<Write> writes;
  std::vector<Flush> flushes;
  /// When `powercut.from` was first awaited. The writes before `first` came earlier, and are in
  /// every state.
  Duration begin{};
  uint64_t first = 0;
  /// When the guest made each of its promises.
  std::vector<Duration> promised;

  /// Whether a cut may leave only so many sectors of a write. Zero stands for all of them.
  bool may_tear(const Write& write, uint64_t sectors) const {
    return sectors == 0 ||
           !std::ranges::binary_search(disks[write.disk].untorn, write.sector + sectors);
  }
  /// At how many sectors that is not so.
  uint64_t untorn_in(const Write& write) const {
    return std::ranges::count_if(disks[write.disk].untorn, [&](uint64_t sector) {
      return sector > write.sector && sector < write.sector + write.sectors;
    });
  }
  /// Sets `first`, and each write's `safe_at` from the flushes.
  void settle();
};

} // namespace bootfarm
