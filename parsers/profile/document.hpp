#pragma once

#include <toml++/toml.h>

#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// The profile's TOML with its overrides applied. Each node remembers where it was written.
toml::table read_document(const ProfileSource& source);

} // namespace bootfarm
