#pragma once

#include "parsers/advice/traps.hpp"
#include "workflows/campaign/trial_boots.hpp"

namespace bootfarm {

/// Checks the host. With a profile it also boots that once, and else it looks for each QEMU.
std::vector<Advice> examine(const std::optional<ProfileSource>& source, Observer& observer);

/// How one boot went, and the traps that it shows.
std::vector<Advice> explain_boot(const Experiment& experiment, const TrialBoots& trial,
                                 const RunRecord& record);

} // namespace bootfarm
