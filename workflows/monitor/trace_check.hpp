#pragma once

#include "cli/commands/commands.hpp"
#include "parsers/console/rules.hpp"

namespace bootfarm {

/// Checks a trace, and prints what there is to say as soon as it is known.
Exit check_trace(const MonitorArguments& arguments, const ConsoleRules& rules);

} // namespace bootfarm
