#pragma once

#include "host/shake/shake_folder.hpp"
#include "workflows/campaign/campaign.hpp"

namespace bootfarm {

struct ShakeEnding {
  Ending ending;
  ShakeFolder folder;
};

/// Boots a profile with legal changes of timing, and shrinks what fails.
ShakeEnding shake(ProfileSource source, const CampaignOptions& options, Observer& observer);

/// Goes on with that. `overrides` give its secrets again.
ShakeEnding resume_shaking(const ShakeFolder& folder, const Words& overrides,
                           std::optional<size_t> jobs, Observer& observer);

} // namespace bootfarm
