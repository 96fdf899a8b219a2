#pragma once

#include "host/files.hpp"
#include "models/bisect/brief.hpp"
#include "models/campaign/manifest.hpp"

namespace bootfarm {

std::string manifest_text(const Manifest& manifest);
void write_manifest(const fs::path& file, const Manifest& manifest);

/// Throws InputError if it is damaged, or of a later format.
Manifest read_manifest(const fs::path& file);

/// The same for a hunt.
void write_brief(const fs::path& file, const Brief& brief);
Brief read_brief(const fs::path& file);

} // namespace bootfarm
