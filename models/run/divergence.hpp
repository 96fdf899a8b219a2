#pragma once

#include <optional>
#include "models/run/stream.hpp"

namespace bootfarm {

/// The first line at which two consoles differ.
struct Divergence {
  struct Line {
    std::string text;
    Duration at{};
  };

  uint64_t line = 0;
  /// None if that console has ended.
  std::optional<Line> original;
  std::optional<Line> replay;
};

std::optional<Divergence> find_divergence(const Stream& original, const Stream& replay,
                                          bool in_time_too);

} // namespace bootfarm
