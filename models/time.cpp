#include "models/time.hpp"

#include <cmath>

#include <fmt/core.h>

namespace bootfarm {

std::string format_duration(Duration duration) {
  const double seconds = to_seconds(duration);
  const auto whole = std::chrono::round<std::chrono::seconds>(duration).count();
  if (seconds < 0.001)
    return fmt::format("{:g}ms", std::round(seconds * 1e6) / 1000);
  if (seconds < 0.9995)
    return fmt::format("{:.3g}ms", seconds * 1000);
  if (seconds < 120)
    return fmt::format("{:.3g}s", seconds);
  if (whole < 3600)
    return fmt::format("{}m {}s", whole / 60, whole % 60);
  return fmt::format("{}h {}m", whole / 3600, whole % 3600 / 60);
}

} // namespace bootfarm
