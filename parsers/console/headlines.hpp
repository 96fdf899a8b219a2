#pragma once

#include "parsers/console/dialects/dialect.hpp"
#include "parsers/console/line.hpp"

namespace bootfarm {

/// The report that this line opens, in any dialect.
std::optional<Headline> read_headline(const Line& line);

/// Between them, these match every headline.
std::vector<std::string> headline_patterns();

} // namespace bootfarm
