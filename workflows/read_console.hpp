#pragma once

#include "host/campaign/folder.hpp"
#include "models/campaign/series.hpp"

namespace bootfarm {

/// Gives the console of a failure group's example as plain text, by the run's number in the series
/// that `folders` make. It is empty for one that was not kept, or is damaged.
std::function<std::string(uint64_t run)> console_reader(const Series& series,
                                                        const std::vector<CampaignFolder>& folders);

} // namespace bootfarm
