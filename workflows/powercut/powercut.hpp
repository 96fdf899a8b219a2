#pragma once

#include "workflows/campaign/campaign.hpp"

namespace bootfarm {

struct CutOptions {
  /// Its runs are the most cuts to boot.
  CampaignOptions campaign;
  /// Cuts the power of a running machine, as is always done on a board.
  bool is_live = false;
  /// The folder of an earlier `powercut`, whose recording is taken.
  std::optional<std::string> recording;
};

/// Records one run, boots the states that a cut could leave of it, and shrinks those that fail.
CampaignResult cut_power(ProfileSource source, const CutOptions& options, Observer& observer);

/// Goes on with that, wherever it was stopped. `overrides` give its secrets again.
CampaignResult resume_cuts(const std::string& path, const Words& overrides,
                           std::optional<size_t> jobs, Observer& observer);

} // namespace bootfarm
