#pragma once

#include "models/profile/profile.hpp"
#include "parsers/profile/table.hpp"

namespace bootfarm {

/// Reads [target] into the profile, with the origin of each key.
void read_target(const Value& value, Profile& profile);

} // namespace bootfarm
