#pragma once

#include <string>
#include <string_view>

namespace bootfarm {

/// Takes out what differs between two showings of one bug: addresses, offsets, PIDs, times, counts.
std::string normalise(std::string_view message);

} // namespace bootfarm
