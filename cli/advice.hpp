#pragma once

#include "workflows/campaign/trial_boots.hpp"
#include "parsers/advice/traps.hpp"

namespace bootfarm {

/// How one boot went, and the traps that it shows.
std::vector<Advice> explain_boot(const Subject& subject, const Trial& trial,
                                 const RunRecord& record);

/// A line each, safe for a terminal.
std::string advice_text(const std::vector<Advice>& advice);

} // namespace bootfarm
