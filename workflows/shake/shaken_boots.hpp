#pragma once

#include "host/shake_folder.hpp"
#include "workflows/campaign/observer.hpp"

namespace bootfarm {

/// Boots a profile with one list of faults after another. A step that the folder has already is
/// read and not booted, so a search that is begun anew comes to where it was stopped.
class ShakenBoots {
public:
  struct Boot {
    uint64_t step = 0;
    RunRecord record;
  };

  ShakenBoots(ShakeFolder folder, uint64_t seed, std::optional<size_t> jobs, Observer& observer)
      : folder_(std::move(folder)), seed_(seed), wanted_jobs_(jobs), observer_(&observer) {}

  /// Throws Interrupted on a signal and at the time limit, and HostError.
  std::vector<Boot> boot(const ProfileSource& source, const std::vector<Words>& faults);

  uint64_t steps() const { return steps_; }
  /// The launches without a verdict that the guest may have caused.
  uint64_t doubts() const { return doubts_; }

private:
  OpenCampaign open_step(const ProfileSource& source);

  ShakeFolder folder_;
  uint64_t seed_;
  std::optional<size_t> wanted_jobs_;
  std::optional<size_t> jobs_;
  Observer* observer_;
  uint64_t steps_ = 0;
  uint64_t doubts_ = 0;
};

} // namespace bootfarm
