#pragma once

#include "host/files.hpp"

namespace bootfarm {

/// Where the shipped profiles and the guests' sources are, found relative to the program.
fs::path data_folder();
/// Where the helper programs and QEMU's clock library are.
fs::path library_folder();

} // namespace bootfarm
