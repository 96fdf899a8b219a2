#pragma once

#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// Reads and checks a profile. An InputError names the file, the line and the remedy. [target] may
/// be missing, since saved logs need none.
Profile read_profile(const ProfileSource& source);

struct NamedSpecification {
  std::string name;
  /// Such as "gateway.toml:14".
  std::string where;
};

/// What has to be loaded into `source.specifications` before that.
std::vector<NamedSpecification> specifications_in(const ProfileSource& source);

} // namespace bootfarm
