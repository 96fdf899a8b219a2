#pragma once

#include "models/campaign/manifest.hpp"
#include "parsers/profile/table.hpp"

namespace bootfarm {

/// Reads [monitor], after the stages and the checkpoint. `files` are those that it names.
void read_monitor(const Value& value, const std::vector<SpecificationFile>& files,
                  Profile& profile);

} // namespace bootfarm
