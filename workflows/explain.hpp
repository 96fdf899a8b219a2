#pragma once

#include "host/campaign/folder.hpp"
#include "models/campaign/series.hpp"
#include "models/causes/clue.hpp"

namespace bootfarm {

/// Compares the consoles and collected files of each group of failures with those that passed. The
/// best clue comes first. `folders` are those that `series` was read from.
std::vector<Clue> explain_series(const Series& series, const std::vector<CampaignFolder>& folders);

} // namespace bootfarm
