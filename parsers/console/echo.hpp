#pragma once

#include "parsers/console/line.hpp"

namespace bootfarm {

/// Whether a text ends as the prompt of a shell or a boot loader does.
bool ends_in_prompt(std::string_view text);

/// Follows the echo of one typed line through the rows in which a shell wraps, scrolls or redraws
/// it. The line has arrived whole once each of its characters has shown, in order.
class Echo {
public:
  struct Seen {
    /// The row is echo, whole or not.
    bool is_echo = false;
    /// How much of the line has shown by now.
    size_t reached = 0;
    bool is_whole = false;
  };

  /// The guest had shown `prompt_length` bytes of the row `prompt_id` when typing began.
  Echo(std::string_view typed, uint64_t prompt_id, size_t prompt_length);

  /// The part of a row that is echo. Before Enter, one with characters missing counts too.
  std::optional<Span> find(const Line& line, bool entered) const;
  Seen observe(const Line& line, bool entered);

  bool complete() const { return complete_; }
  /// Starts afresh, for another try at typing. With `anywhere`, any text may stand before the echo.
  void expect_again(bool anywhere);

private:
  /// A stretch of a row that equals the typed text up to `reached`.
  struct Run {
    Span span;
    size_t reached = 0;
    /// Nothing follows it but blanks, or a line editor's mark for scrolled text.
    bool fills_row = false;
  };

  Run run_from(std::string_view row, size_t at, size_t from) const;
  bool may_start(const Line& line, size_t at) const;
  size_t carried_to(const Line& line) const;
  std::optional<Run> best_run(const Line& line) const;
  std::optional<Span> find_damaged(const Line& line, bool entered) const;

  std::string typed_;
  /// Where the echo should start: behind the prompt, or behind an earlier try that was not erased.
  struct Place {
    uint64_t id = 0;
    size_t length = 0;
  };
  Place prompt_;
  Place last_row_;
  Place retry_;
  bool may_start_anywhere_ = false;
  /// How much stood on earlier rows. If a bare CR ended the last, its last blank only wrapped it.
  size_t carried_ = 0;
  std::optional<uint64_t> blank_on_line_;
  bool complete_ = false;
  /// Where the echo was completed, since that row may be shown again.
  uint64_t echo_id_ = 0;
  Span echo_span_;
};

} // namespace bootfarm
