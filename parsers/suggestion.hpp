#pragma once

#include <string>
#include <vector>

namespace bootfarm {

/// "did you mean 'x'?" for a near miss, else the list to choose from.
std::string suggest(std::string_view typed, const std::vector<std::string_view>& valid);

} // namespace bootfarm
