#pragma once

// What a folder of format 1 lacks is worked out as it is read.

#include "models/campaign/manifest.hpp"
#include "models/campaign/record.hpp"

namespace bootfarm {

/// It stored a finding's kind by its place in this list.
inline constexpr auto findings_of_format_1 =
    spellings("panic", "oops", "bug", "warning", "kasan", "ubsan", "kfence", "lockdep",
              "soft_lockup", "hard_lockup", "hung_task", "rcu_stall", "oom", "unit_failed",
              "dependency_failed", "ordering_cycle", "emergency", "forbidden", "rule");

void migrate_from_format_1(RunRecord& record, const Gate& gate);

/// A manifest as this release would write it: without secrets, and with its stages described as a
/// profile's are now. The fingerprint stays, so that the shards of one campaign still merge.
Manifest in_current_format(Manifest manifest);

} // namespace bootfarm
