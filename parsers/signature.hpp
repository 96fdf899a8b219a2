#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bootfarm {

/// Takes out what differs between two showings of one bug: addresses, offsets, PIDs, times, counts.
std::string normalise(std::string_view message);

/// The function that a line of a kernel stack or register dump names, on any architecture. None
/// for the machinery that reports, schedules, locks or copies, which any bug passes through.
std::optional<std::string> telling_function(std::string_view message);

} // namespace bootfarm
