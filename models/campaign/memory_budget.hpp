#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace bootfarm {

/// Makes runs wait for memory. A guest takes its memory only as it boots, so what is free at a
/// launch says nothing. A lane's runs count at their worst until one has passed, and from then on
/// at the most that one has taken.
class MemoryBudget {
public:
  explicit MemoryBudget(uint64_t bytes) : bytes_(bytes) {}

  void add_lane(uint64_t worst_bytes) { lanes_.push_back({worst_bytes}); }

  /// For one more of any lane. A run alone always has room.
  bool has_room() const {
    uint64_t taken = 0;
    uint64_t largest = 0;
    for (const Lane& lane : lanes_) {
      taken += lane.runs * lane.need();
      largest = std::max(largest, lane.need());
    }
    return taken == 0 || taken + largest <= bytes_;
  }

  void begin_run(size_t lane) { ++lanes_.at(lane).runs; }

  void end_run(size_t index, uint64_t peak_bytes, bool passed) {
    Lane& lane = lanes_.at(index);
    --lane.runs;
    lane.peak_bytes = std::max(lane.peak_bytes, peak_bytes);
    lane.has_passed = lane.has_passed || passed;
  }

  size_t runs(size_t lane) const { return lanes_.at(lane).runs; }

private:
  struct Lane {
    uint64_t worst_bytes = 0;
    uint64_t peak_bytes = 0;
    size_t runs = 0;
    bool has_passed = false;

    uint64_t need() const {
      return has_passed ? peak_bytes + peak_bytes / 10 : std::max(worst_bytes, peak_bytes);
    }
  };

  uint64_t bytes_;
  std::vector<Lane> lanes_;
};

} // namespace bootfarm
