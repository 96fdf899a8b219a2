#pragma once

#include "workflows/campaign/campaign.hpp"

namespace bootfarm {

/// Which faults a study tries, beside the profile's own.
struct FaultChoice {
  Words faults;
  std::optional<std::string> sweep;
  /// Leaves the standard faults out.
  bool only = false;
};

/// Runs a campaign for each fault, and one without any.
CampaignResult study_sensitivity(const ProfileSource& source, const FaultChoice& choice,
                                 const CampaignOptions& options, Observer& observer);

} // namespace bootfarm
