#pragma once

#include "host/files.hpp"
#include "models/profile/architecture.hpp"

namespace bootfarm {

/// The folder of a reference guest. On first use it is built, with progress on standard error.
fs::path reference_guest(const Architecture& arch);

/// The program that stands in for init to inject faults, built likewise.
fs::path fault_shim(const Architecture& arch);

} // namespace bootfarm
