#pragma once

#include "host/machines/machine.hpp"
#include "host/process/spawn.hpp"

namespace bootfarm {

/// Runs a program that does a job and has no console. Its standard output is the data of a `done`
/// item, and any other end than a clean one is an error.
SharedMachine tool_machine(ProcessSpec command);

} // namespace bootfarm
