#pragma once

#include <chrono>
#include <string>

namespace bootfarm {

using namespace std::chrono_literals;
using Duration = std::chrono::nanoseconds;

/// When something happened, counted from its run's launch.
struct Stamp {
  Duration at{};
  /// How long the source was not looking, so how much earlier it may really have happened.
  Duration lag{};
  /// False when `at` is only the last time known before it, as for a saved line with no stamp.
  bool exact = true;

  Duration earliest() const { return at - lag; }
  bool operator==(const Stamp&) const = default;
};

inline double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

inline Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

/// Rounded for people: "250ms", "1.5s", "3m 20s", "8h 0m".
std::string format_duration(Duration duration);

} // namespace bootfarm
