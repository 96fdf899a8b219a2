#pragma once

#include <functional>

#include "parsers/console/judge.hpp"
#include "parsers/console/saved_log.hpp"

namespace bootfarm {

/// Judges each boot of a saved log by itself, with its own clock.
class BootSplitter {
public:
  struct Sink {
    /// The lines of the boot that is being read, once they are surely its own.
    std::function<void(const Judge& judge, std::string_view lines)> lines;
    /// The boot is over. The log had `lines_before` lines before it, and goes on unless `is_last`.
    std::function<void(const Judge& judge, uint64_t lines_before, bool is_last)> boot;
    /// The lines so far were only left of a boot before the log's first.
    std::function<void()> leftover;
  };

  BootSplitter(const ConsoleRules& rules, Sink sink)
      : rules_(&rules), sink_(std::move(sink)), clock_(rules) {
    begin_boot();
  }

  void feed(std::string_view bytes) { take(lines_.feed(bytes)); }
  void finish();

private:
  void begin_boot();
  void take(std::string_view lines);
  void pass_on(size_t bytes);
  void split(uint64_t line);

  const ConsoleRules* rules_;
  Sink sink_;
  LogLines lines_;
  LogClock clock_;
  std::optional<Judge> judge_;
  /// The log from `start_` on may yet turn out to be the next boot's. The judge has read it up to
  /// `read_`.
  std::string text_;
  size_t start_ = 0;
  size_t read_ = 0;
  uint64_t lines_before_ = 0;
  uint64_t lines_passed_on_ = 0;
};

} // namespace bootfarm
