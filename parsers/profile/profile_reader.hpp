#pragma once

#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// Reads and checks a profile. An InputError names the file, the line and the remedy. [target] may
/// be missing, since saved logs need none.
Profile read_profile(const ProfileSource& source);

/// A file that a profile names.
struct NamedFile {
  std::string name;
  /// Such as "gateway.toml:14".
  std::string where;
  /// What the name is relative to, from the folder of the profile.
  std::string folder;
};

/// What has to be loaded into `source.specifications` before that.
std::vector<NamedFile> specifications_in(const ProfileSource& source);

/// What has to be added to `source.bases` before either, until there is no more.
std::optional<NamedFile> next_base_of(const ProfileSource& source);

} // namespace bootfarm
