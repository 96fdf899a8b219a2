#pragma once

#include "models/mechanism/code.hpp"

namespace bootfarm::mechanism {

/// Reads an ELF file. Its functions come from its symbols or those of `debug_file`, else from its
/// unwinding table, else from its calls. Throws InputError, with the reason alone.
Code read_executable(std::string file, std::string debug_file = {});

} // namespace bootfarm::mechanism
