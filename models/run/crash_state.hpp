#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace bootfarm {

/// What a cut of power has left on the disks, in terms of a recording's writes, counted from 0.
struct CrashState {
  /// From the first write up to, and without, the second.
  using Range = std::pair<uint64_t, uint64_t>;

  /// So many writes had been made, and none of the later ones is on a disk.
  uint64_t writes = 0;
  /// Those of them that never reached their disk, in order.
  std::vector<Range> lost;
  /// If not zero, only so many sectors of the last write are there.
  uint64_t torn_at = 0;
  /// The promises that the guest may have made by then, by their place in the profile.
  std::vector<size_t> promises;

  bool is_lost(uint64_t write) const {
    const auto range = std::ranges::upper_bound(lost, write, {}, &Range::second);
    return range != lost.end() && range->first <= write;
  }

  uint64_t lost_count() const {
    uint64_t count = 0;
    for (const Range& range : lost)
      count += range.second - range.first;
    return count;
  }

  /// `write` has to lie behind all that are lost so far.
  void lose(uint64_t write) {
    if (!lost.empty() && lost.back().second == write)
      ++lost.back().second;
    else
      lost.emplace_back(write, write + 1);
  }

  bool operator==(const CrashState&) const = default;
};

} // namespace bootfarm
