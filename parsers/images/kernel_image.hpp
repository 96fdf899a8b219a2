#pragma once

#include <optional>
#include <string_view>

#include "models/profile/target.hpp"

namespace bootfarm {

/// Goes by the first kilobytes of a kernel: Image, zImage, bzImage, uImage, ELF or EFI.
std::optional<Arch> kernel_architecture(std::string_view head);

} // namespace bootfarm
