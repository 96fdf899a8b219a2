#pragma once

#include "reports/campaign/report.hpp"
#include "reports/json.hpp"

namespace bootfarm {

/// The best clues for one of the summary's failures, each as a sentence.
std::vector<Block> clue_notes(const CampaignView& view, const Group& group, size_t most);

Json clues_json(const CampaignView& view);

/// The report of `explain`.
Conclusion conclude_clues(const CampaignView& view);

} // namespace bootfarm
