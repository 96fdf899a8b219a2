#pragma once

#include "workflows/campaign/observer.hpp"

namespace bootfarm {

/// The jobs that are wanted, or else the machines' usual number, lowered to what memory,
/// descriptors and processes allow. Throws HostError if they do not allow one run.
size_t admit_jobs(std::optional<size_t> wanted, const std::vector<SharedExperiment>& experiments,
                  Observer& observer);

/// How many more runs than `jobs` the descriptors and processes allow, to be listened to.
size_t room_for_listening(size_t jobs, const std::vector<OpenCampaign>& campaigns);

} // namespace bootfarm
