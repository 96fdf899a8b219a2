#pragma once

#include "models/profile/profile.hpp"
#include "parsers/profile/table.hpp"

namespace bootfarm {

// The tables of what is done at a guest's shell. `profile` has its stages already.

Checks read_checks(const Value& value, const Profile& profile);
Collect read_collect(const Value& value);
Cycle read_cycle(const Value& value, const Profile& profile);
PowerCut read_power_cut(const Value& value, const Profile& profile);

} // namespace bootfarm
