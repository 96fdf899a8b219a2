#pragma once

#include <vector>
#include "host/inputs/file_namer.hpp"

namespace bootfarm {

/// A profile's `args`, with their files named, their drives protected and their networks isolated.
/// Throws InputError for those that would break a run's isolation or take its console.
std::vector<std::string> isolate_arguments(const std::vector<std::string>& given, FileNamer& files);

} // namespace bootfarm
