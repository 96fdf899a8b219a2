#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bootfarm {

/// Undoes what viewers, loggers and browsers do to a line of a console: escapes that are spelled
/// out or have lost their ESC, HTML's entities, and unusual blanks. None if it has no such thing.
std::optional<std::string> repair_line(std::string_view line);

/// A line of a LAVA job log as a logger would have written it. Empty for LAVA's own messages.
std::string from_lava(std::string_view line);

inline bool is_lava_entry(std::string_view line) {
  return line.starts_with("- {") && line.substr(0, 80).find("lvl") != std::string_view::npos;
}

} // namespace bootfarm
