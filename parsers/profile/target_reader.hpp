#pragma once

#include "models/profile/profile.hpp"
#include "parsers/profile/table.hpp"

namespace bootfarm {

/// Reads [target] into the profile, with the origin of each key.
void read_target(const Value& value, Profile& profile);
/// Once the stages, the console and the checks are read.
void read_checkpoint(const Value& target, Profile& profile);

} // namespace bootfarm
