#pragma once

#include <optional>
#include <string_view>

#include "models/time.hpp"
#include "reports/formats/formats.hpp"

namespace bootfarm {

/// To standard output, as it is.
void print(std::string_view result);

/// By the window, COLUMNS and NO_COLOR.
TerminalStyle output_style();

/// A line to standard error, made safe for a terminal.
void say(std::string_view message);

/// Shows progress on standard error: a line that redraws itself on a terminal, and a plain one now
/// and then in a pipe.
class ProgressDisplay {
public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  bool is_due(Duration running) const { return running >= due_; }
  /// None in a pipe.
  std::optional<size_t> columns() const;
  void show(std::string_view line, Duration running);

private:
  bool is_terminal_;
  Duration due_;
};

} // namespace bootfarm
