#pragma once

#include <array>

#include "models/run/event.hpp"
#include "parsers/console/line.hpp"

namespace bootfarm {

/// Reads finished lines as TAP or KTAP.
class TapReader {
public:
  /// None for any other line, or for one that a YAML block quotes.
  std::optional<event::Tap> read(const Line& line);

private:
  struct Source {
    /// The indent of the last result, which a block may follow, and of the block that is open.
    std::optional<size_t> result;
    std::optional<size_t> block;

    bool is_in_block(std::string_view message);
  };

  /// The programs', and the kernel's.
  std::array<Source, 2> sources_;
};

} // namespace bootfarm
