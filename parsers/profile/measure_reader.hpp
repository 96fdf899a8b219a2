#pragma once

#include "models/profile/profile.hpp"
#include "parsers/profile/table.hpp"

namespace bootfarm {

/// Each [[measure]]. `profile` has its stages and checks already, and gets the commands as checks.
void read_measures(const std::vector<Value>& tables, Profile& profile);

} // namespace bootfarm
