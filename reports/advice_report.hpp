#pragma once

#include <vector>

#include "models/advice.hpp"

namespace bootfarm {

/// A line each, safe for a terminal.
std::string advice_text(const std::vector<Advice>& advice);
std::string advice_json(const std::vector<Advice>& advice, bool is_sound);

} // namespace bootfarm
