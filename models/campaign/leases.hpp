#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace bootfarm {

/// Makes runs wait for memory. A guest takes its memory only as it boots, so what is free at a
/// launch says nothing. A campaign's runs count at their worst until one has passed, and from then on
/// at the most that one has taken.
class Leases {
public:
  explicit Leases(uint64_t bytes) : bytes_(bytes) {}

  void add_campaign(uint64_t worst_bytes) { campaigns_.push_back({worst_bytes}); }

  /// For one more of any campaign. A run alone always has room.
  bool has_room() const {
    uint64_t taken = 0;
    uint64_t largest = 0;
    for (const Lane& campaign : campaigns_) {
      taken += campaign.runs * campaign.need();
      largest = std::max(largest, campaign.need());
    }
    return taken == 0 || taken + largest <= bytes_;
  }

  void begin_run(size_t campaign) { ++campaigns_.at(campaign).runs; }

  void end_run(size_t index, uint64_t peak_bytes, bool passed) {
    Lane& campaign = campaigns_.at(index);
    --campaign.runs;
    campaign.peak_bytes = std::max(campaign.peak_bytes, peak_bytes);
    campaign.has_passed = campaign.has_passed || passed;
  }

  size_t runs(size_t campaign) const { return campaigns_.at(campaign).runs; }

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
  std::vector<Lane> campaigns_;
};

} // namespace bootfarm
