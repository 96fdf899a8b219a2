#pragma once

#include <cstdint>

namespace bootfarm {

/// Gives `wanted` if nothing listens on it, or for 0 any such port. Throws HostError.
uint16_t free_loopback_port(uint16_t wanted);

} // namespace bootfarm
