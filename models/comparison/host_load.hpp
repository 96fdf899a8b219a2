#pragma once

#include "models/comparison/regression.hpp"

namespace bootfarm {

/// Whether two series' shares of time spent waiting for a core differ by enough to shift times.
/// One that was not measured may have had the host to itself.
bool is_load_unequal(std::optional<double> base_wait, std::optional<double> candidate_wait);

/// Keeps only those verdicts of `found` that also hold for the times without their waits. Says
/// whether the host's load is what leaves the decision open.
bool allow_for_load(Assessment& found, const Assessment& without_waits);

} // namespace bootfarm
