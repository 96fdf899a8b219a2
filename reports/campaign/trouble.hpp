#pragma once

#include "reports/campaign/report.hpp"

namespace bootfarm {

/// Each group of failures, with its clues and what was collected.
Section failures(const CampaignView& view);
/// Known bugs, errors, and findings that failed no run.
Section other_trouble(const CampaignView& view);
/// The largest groups of all of those, in a line each.
std::vector<Block> trouble_in_brief(const CampaignView& view);

} // namespace bootfarm
