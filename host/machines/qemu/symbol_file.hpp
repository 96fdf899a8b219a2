#pragma once

#include "host/files.hpp"
#include "models/symbols.hpp"

namespace bootfarm {

/// From a vmlinux or a System.map. Throws InputError if it holds none.
Symbols read_symbols(const fs::path& file);

} // namespace bootfarm
