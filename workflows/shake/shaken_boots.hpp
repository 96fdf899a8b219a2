#pragma once

#include "host/shake/shake_folder.hpp"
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
  /// What stands in the way of an accept, over all steps.
  Gaps gaps() const;

private:
  OpenCampaign open_step(const ProfileSource& source);

  ShakeFolder folder_;
  uint64_t seed_;
  std::optional<size_t> wanted_jobs_;
  std::optional<size_t> jobs_;
  Observer* observer_;
  uint64_t steps_ = 0;
  std::optional<Evidence> evidence_;
};

} // namespace bootfarm
