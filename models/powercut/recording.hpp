#pragma once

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
  /// The writes before this one came before `powercut.from` was awaited, and are in every state.
  uint64_t first = 0;
  /// When the guest made each of its promises.
  std::vector<Duration> promised;

  /// Sets each write's `safe_at` from the flushes.
  void settle();
};

} // namespace bootfarm
