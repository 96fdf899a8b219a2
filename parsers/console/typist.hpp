#pragma once

#include <deque>

#include "parsers/console/echo.hpp"
#include "parsers/console/event_queue.hpp"

namespace bootfarm {

/// Types as a careful person does: a line at a time, with Enter only once the echo is right, and
/// again if characters were dropped. It also knows which text is echo and not a result.
class Typist {
public:
  /// In a saved log nobody hears the typist, and Enter was pressed long ago.
  Typist(EventQueue& out, bool live) : out_(&out), live_(live) {}

  /// Starts on `text`, in answer to `prompt`, whose marker ends at `marker_end`. Whatever was
  /// still to be typed is dropped. Without `verify`, the text is typed once, as it is.
  void type(std::string_view text, bool verify, const Line& prompt, size_t marker_end,
            Duration now);

  /// The guest has moved on, so nothing is typed again.
  void acknowledge();

  /// The keys before this time are in the checkpoint that the guest goes on from.
  void keep_still_until(Duration time) { still_until_ = time; }

  void observe(const Line& line, Duration now);

  /// When `act` is next due.
  std::optional<Duration> wake() const { return wake_; }
  void act(Duration now);

  /// Whether this match of `pattern` is owed to the echo.
  bool is_echo(const Line& line, const Pattern& pattern, Span match) const;

private:
  enum class Phase : uint8_t { idle, typing, awaiting_echo, entered_blind, between_lines };

  void start_line(Duration now);
  void attempt(Duration now);
  void type_on(Duration now);
  void enter(Duration now);
  void press(std::string keys, Duration now);
  void remember_prompt(const Line& line);
  bool entered() const { return phase_ != Phase::typing && phase_ != Phase::awaiting_echo; }

  EventQueue* out_;
  bool live_;
  Duration still_until_{};
  /// Each with its line end, but for perhaps the last.
  std::deque<std::string> lines_;
  std::string text_;
  char enter_key_ = 0;
  size_t typed_ = 0;
  unsigned attempts_ = 0;
  Phase phase_ = Phase::idle;
  std::optional<Duration> wake_;
  Duration entered_at_{};
  std::optional<Echo> echo_;
  bool guest_echoes_ = false;
  bool answered_ = false;

  std::string prompt_;
  uint64_t prompt_id_ = 0;
  size_t prompt_length_ = 0;
};

} // namespace bootfarm
