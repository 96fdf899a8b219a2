#pragma once

#include <toml++/toml.h>

#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// One file by itself. Throws InputError.
toml::table parse_profile_file(const std::string& path, const std::string& text);

/// How messages, and the nodes of a document, name a base.
std::string origin_of(const ProfileSource& source, const BaseProfile& base);

/// The folder of the base that a node comes from, relative to the profile's. Empty for any other.
std::string base_folder_of(const ProfileSource& source, const toml::node& node);

/// The profile's TOML, laid over its bases and with its overrides applied. Each node remembers
/// where it was written.
toml::table read_document(const ProfileSource& source);

} // namespace bootfarm
