#pragma once

#include "models/temporal/record.hpp"
#include "parsers/console/line.hpp"

namespace bootfarm {

/// Which of a specification's patterns match a line, each with what it captures.
std::vector<Record::Match> match_patterns(const std::vector<Pattern>& patterns, const Line& line);

} // namespace bootfarm
