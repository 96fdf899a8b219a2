#pragma once

#include <functional>
#include "host/files.hpp"
#include "models/bisect/options.hpp"

namespace bootfarm {

/// The good revision, and then all that the bad one has and it has not. The repository is only
/// read. Throws InputError.
std::vector<Revision> list_revisions(const fs::path& repository, const std::string& good,
                                     const std::string& bad);

/// Makes `source` a checkout of its own, at that commit and with its submodules. Untracked files
/// stay, so that builds are incremental.
void check_out(const fs::path& repository, const std::string& commit, const fs::path& source);

} // namespace bootfarm
