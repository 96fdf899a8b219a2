#pragma once

#include "models/profile/profile.hpp"
#include "parsers/profile/table.hpp"

namespace bootfarm {

/// Text that is typed into the guest.
std::string read_typed(const Value& value);

Stage read_stage(const Value& value);

} // namespace bootfarm
