#pragma once

#include <string_view>
#include "models/symbols.hpp"

namespace bootfarm {

/// The code in a System.map, or in a copy of /proc/kallsyms.
Symbols read_system_map(std::string_view text);

} // namespace bootfarm
