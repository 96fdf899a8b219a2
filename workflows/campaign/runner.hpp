#pragma once

#include "actors/farm.hpp"
#include "workflows/campaign/observer.hpp"

namespace bootfarm {

/// Runs campaigns side by side, until they end, a signal comes or the observer's time is up.
/// Trial boots ignore that time, since other work depends on them.
Ending run_campaigns(std::vector<OpenCampaign>& campaigns, size_t jobs, Observer& observer,
                     bool is_trial = false);

/// Throws Interrupted or HostError.
void throw_unless_finished(const Ending& ending);

} // namespace bootfarm
