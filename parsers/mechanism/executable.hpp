#pragma once

#include "models/mechanism/code.hpp"

namespace bootfarm::mechanism {

/// Reads an ELF file. Without symbols, its functions come from its unwinding table. Throws
/// InputError, with the reason alone.
Code read_executable(std::string file);

const InstructionSet& x86_64();

} // namespace bootfarm::mechanism
