#pragma once

#include "host/files.hpp"
#include "models/bisect/options.hpp"
#include "models/campaign/manifest.hpp"

namespace bootfarm {

std::string manifest_text(const Manifest& manifest);
void write_manifest(const fs::path& file, const Manifest& manifest);

/// Throws InputError if it is damaged, or of a later format.
Manifest read_manifest(const fs::path& file);

/// The same for a hunt.
void write_bisect_options(const fs::path& file, const BisectOptions& options);
BisectOptions read_bisect_options(const fs::path& file);

} // namespace bootfarm
