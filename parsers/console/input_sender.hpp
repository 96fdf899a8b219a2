#pragma once

#include "parsers/console/echo.hpp"
#include "parsers/console/event_queue.hpp"

namespace bootfarm {

/// Types as a careful person does: a line at a time, with Enter only once the echo is right, and
/// again if characters were dropped. It also knows which text is echo and not a result.
class InputSender {
public:
  /// In a saved log nobody hears the input, and Enter was pressed long ago.
  InputSender(EventQueue& out, bool live) : out_(&out), live_(live) {}

  /// What is to be typed.
  struct Input {
    std::string_view text;
    /// Without this, the text is typed once, as it is.
    bool verify = true;
    /// The stage whose `send` it is. A shell check has none, and is never a secret.
    std::optional<size_t> stage;
    /// Its first line is a secret, whatever the prompt says.
    bool is_secret = false;
  };

  /// Starts on `input`, in answer to `prompt`, whose marker ends at `marker_end`. Whatever was
  /// still to be typed is dropped.
  void type(const Input& input, const Line& prompt, size_t marker_end, Duration now);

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

  void type_blind(const Input& input, Duration now);
  void keep_secret(size_t line, Duration now);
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
  std::vector<std::string> lines_;
  size_t next_line_ = 0;
  std::optional<size_t> stage_;
  /// The line that is being typed is a secret, and the one after it is likely to be.
  bool is_secret_ = false;
  bool expects_password_ = false;
  /// The lines were typed at once, before any further prompt could show what they are.
  bool typed_ahead_ = false;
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
