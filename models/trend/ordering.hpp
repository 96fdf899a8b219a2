#pragma once

#include "models/trend/build.hpp"

namespace bootfarm {

/// 1.9 comes before 1.10, and 2.0-rc1 before 2.0.
bool is_earlier_version(std::string_view left, std::string_view right);

/// Puts builds in order, by their start or else by a label as a version. Profiles that take turns,
/// or were booted side by side, are variants, and each gets a history of its own. Throws
/// InputError.
std::vector<std::vector<Build>> arrange_histories(std::vector<Build> builds,
                                                  const std::optional<std::string>& label);

/// Whether a label's value looks like the hash of a commit.
bool is_commit_hash(std::string_view text);

} // namespace bootfarm
