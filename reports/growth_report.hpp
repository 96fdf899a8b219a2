#pragma once

#include <string>

#include "models/statistics/growth.hpp"

namespace bootfarm {

std::string text_report(const std::vector<double>& times, const std::optional<Growth>& growth);
std::string json_report(const std::vector<double>& times, const std::optional<Growth>& growth);

} // namespace bootfarm
