#pragma once

#include "models/run/event.hpp"
#include "parsers/console/line.hpp"

namespace bootfarm {

/// Reads a finished line as TAP or KTAP, if it is.
std::optional<event::Tap> read_tap(const Line& line);

} // namespace bootfarm
