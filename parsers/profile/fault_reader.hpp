#pragma once

#include "models/profile/profile.hpp"
#include "parsers/profile/table.hpp"

namespace bootfarm {

/// Reads one [[fault]], and fills in its defaults from the rest of the profile.
Fault read_fault(const Value& value, const Profile& profile);

} // namespace bootfarm
