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
    /// It is typed at this interval until the guest moves on.
    std::optional<Duration> repeat;
    /// The prompt that it is for has yet to come.
    bool awaits_prompt = false;
    /// How much longer than usual that prompt is awaited.
    Duration patience{};
  };

  /// Starts on `input`, in answer to `prompt`, whose marker ends at `marker_end`. Whatever was
  /// still to be typed is dropped.
  void type(const Input& input, const Line& prompt, size_t marker_end, Duration now);

  /// The guest has moved on with this line, so nothing is typed again.
  void acknowledge(const Line& line, Duration now);

  /// The guest has reset, or is interrupted, so what was still to be typed is dropped.
  void drop();
  bool has_entered_all() const {
    return next_line_ >= lines_.size() && entered() && phase_ != Phase::repeating;
  }
  /// Asks for a fresh prompt with Enter, unless one comes by itself.
  void nudge(Duration now);

  void press(std::string keys, Duration now);

  /// The keys before this time are in the checkpoint that the guest goes on from.
  void keep_still_until(Duration time) { still_until_ = time; }

  void observe(const Line& line, Duration now);

  /// When `act` is next due.
  std::optional<Duration> wake() const { return wake_ ? wake_ : nudge_at_; }
  /// Whether the next keys wait for text on an unfinished line.
  bool is_watching() const {
    return live_ && (phase_ == Phase::awaiting_echo || phase_ == Phase::awaiting_prompt);
  }
  /// No try brought the whole line to the guest, so it was not entered.
  bool has_given_up() const { return phase_ == Phase::given_up; }
  bool is_live() const { return live_; }
  bool has_typed() const { return has_typed_; }
  void act(Duration now);

  /// Whether this match of `pattern` is owed to the echo.
  bool is_echo(const Line& line, const Pattern& pattern, Span match) const;
  /// Whether the line is, to its end.
  bool is_echo(const Line& line) const {
    const auto span = echo_ ? echo_->find(line, entered() || !live_) : std::nullopt;
    return span && span->end == line.text.size();
  }

private:
  enum class Phase : uint8_t {
    idle,
    awaiting_prompt,
    typing_slowly,
    awaiting_echo,
    entered_blind,
    between_lines,
    repeating,
    /// A password has been entered, or typed again to see whether the guest would show it.
    entered_secret,
    probing_secret,
    given_up,
  };

  void type_blind(const Input& input, Duration now);
  void keep_secret(size_t line, Duration now);
  void take_next_line(Duration now);
  void start_line(Duration now);
  void attempt(Duration now);
  void retry(Duration now);
  void type_on(Duration now);
  void enter(Duration now);
  void move_to(Phase phase, std::optional<Duration> wake = {});
  void observe_echo(const Line& line, Duration now);
  void observe_secret(const Line& line, Duration now);
  void observe_answer(const Line& line, Duration now);
  void on_missing_echo(Duration now);
  void turn_page(const Line& line, Duration now);
  void remember_prompt(const Line& line);
  bool entered() const {
    return phase_ != Phase::awaiting_prompt && phase_ != Phase::typing_slowly &&
           phase_ != Phase::awaiting_echo && phase_ != Phase::given_up;
  }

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
  /// This try has shown some echo, and so much of it was right.
  bool has_echo_ = false;
  size_t echoed_ = 0;
  bool answered_ = false;
  bool has_typed_ = false;
  /// The guest's line may hold keys that are not ours to enter.
  bool needs_clearing_ = false;
  Duration interval_{};
  std::optional<Duration> nudge_at_;
  unsigned nudges_ = 0;
  /// The row that was last answered, by a stage or as a pager's.
  std::pair<uint64_t, size_t> answered_row_;

  std::string prompt_;
  uint64_t prompt_id_ = 0;
  size_t prompt_length_ = 0;
};

} // namespace bootfarm
