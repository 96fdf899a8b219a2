#pragma once

#include "models/profile/profile.hpp"
#include "parsers/profile/table.hpp"

namespace bootfarm {

/// Text that is typed into the guest.
std::string read_typed(const Value& value);

/// The same for one line that a shell is to run.
std::string read_shell_line(const Value& value);

Stage read_stage(const Value& value);

} // namespace bootfarm
