#pragma once

#include <algorithm>

#include "models/machine.hpp"

namespace bootfarm {

/// Leases what is scarce to one run at a time: memory, and the places of a machine that has few.
///
/// A guest takes its memory only as it boots, so what is free at a launch says nothing. A
/// campaign's runs count at their worst until one has passed, and from then on at the most that one
/// has taken.
class Leases {
public:
  explicit Leases(uint64_t memory_bytes) : memory_bytes_(memory_bytes) {}

  void add_campaign(Needs needs) { campaigns_.push_back({std::move(needs)}); }

  /// Whether one more run of any campaign fits. A run alone always does.
  bool has_room() const {
    uint64_t taken = 0;
    uint64_t largest = 0;
    for (const Holder& campaign : campaigns_) {
      if (campaign.runs == campaign.needs.most_jobs)
        return false;
      taken += campaign.runs * campaign.memory_of_run();
      largest = std::max(largest, campaign.memory_of_run());
    }
    return taken == 0 || taken + largest <= memory_bytes_;
  }

  void acquire(size_t campaign) { ++campaigns_.at(campaign).runs; }

  void release(size_t index, uint64_t peak_bytes, bool passed) {
    Holder& campaign = campaigns_.at(index);
    --campaign.runs;
    campaign.peak_bytes = std::max(campaign.peak_bytes, peak_bytes);
    campaign.has_passed = campaign.has_passed || passed;
  }

  size_t runs(size_t campaign) const { return campaigns_.at(campaign).runs; }

private:
  struct Holder {
    Needs needs;
    uint64_t peak_bytes = 0;
    size_t runs = 0;
    bool has_passed = false;

    uint64_t memory_of_run() const {
      return has_passed ? peak_bytes + peak_bytes / 10 : std::max(needs.worst_memory, peak_bytes);
    }
  };

  uint64_t memory_bytes_;
  std::vector<Holder> campaigns_;
};

} // namespace bootfarm
