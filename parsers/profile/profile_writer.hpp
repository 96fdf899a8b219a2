#pragma once

#include "models/profile/profile.hpp"

namespace bootfarm {

/// A profile as TOML, for a person to go on with. Each stage has its comment.
std::string write_profile(const Profile& profile, const std::string& heading,
                          const std::vector<std::string>& stage_comments);

} // namespace bootfarm
