#pragma once

#include <toml++/toml.h>

namespace bootfarm {

/// Lays a profile over the one that it extends, and gives the result. Nodes are moved, so each
/// still knows where it was written. Throws InputError.
toml::table extend_profile(toml::table base, toml::table profile);

} // namespace bootfarm
