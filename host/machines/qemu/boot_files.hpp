#pragma once

#include "host/files.hpp"
#include "models/profile/target.hpp"

namespace bootfarm {

/// Throws InputError, with what to do, if it is one.
void refuse_fit_image(const fs::path& kernel);

/// A copy that QEMU can boot, if it cannot boot this kernel as it is packed. Throws InputError for
/// one that needs a boot loader.
std::optional<Fd> unpack_kernel(const fs::path& kernel, const Target& target);

/// The kernel's command line in a device tree; empty if it has none.
std::string bootargs_in(const fs::path& device_tree);

} // namespace bootfarm
