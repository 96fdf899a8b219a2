#pragma once

#include "parsers/console/line.hpp"

namespace bootfarm {

/// Recognises the echo of one typed line. Blanks are ignored, since terminals wrap and redraw.
class Echo {
public:
  /// The guest had shown `prompt_length` bytes of the line `prompt_id` when typing began.
  Echo(std::string_view typed, uint64_t prompt_id, size_t prompt_length);

  /// The part of the line that is echo. Before Enter, one with characters missing counts too.
  std::optional<Span> find(const Line& line, bool entered) const;

  /// Gives whether the line held more of the echo.
  bool observe(const Line& line, bool entered);

  bool complete() const { return complete_; }
  /// Starts afresh, for another try at typing.
  void expect_again() { wrapped_ = 0; }

private:
  struct Match {
    Span span;
    /// How much of the typed text has come in order, with this line.
    size_t reached = 0;
  };

  std::optional<Match> match(const Line& line, bool entered) const;

  std::string typed_;
  uint64_t prompt_id_;
  size_t prompt_length_;
  /// How much of it stood on earlier lines.
  size_t wrapped_ = 0;
  bool complete_ = false;
  /// Where the echo was completed, since that line may be shown again.
  uint64_t echo_id_ = 0;
  Span echo_span_;
};

} // namespace bootfarm
