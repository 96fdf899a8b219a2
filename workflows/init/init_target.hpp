#pragma once

#include "cli/commands/commands.hpp"
#include "host/files.hpp"
#include "models/profile/target.hpp"

namespace bootfarm {

/// The target that `init` is given, completed from its files, with paths for a profile in `folder`.
Target target_for_init(const InitArguments& arguments, const fs::path& folder);

} // namespace bootfarm
