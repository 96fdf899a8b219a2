#pragma once

#include "models/trend/build.hpp"
#include "workflows/campaign/observer.hpp"

namespace bootfarm {

/// A build for each campaign at or in these paths, with its shards. Throws InputError.
std::vector<Build> read_builds(const Words& paths, Scope scope, Observer& observer);

} // namespace bootfarm
