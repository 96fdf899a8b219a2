#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace bootfarm {

/// Takes terminal escapes and control characters out of a byte stream, however it is cut, and
/// answers those that ask the terminal something. A line end always breaks out of an escape, so
/// that line noise cannot swallow what follows.
class EscapeFilter {
public:
  /// Moves text from the front of `bytes` to `line`, up to the first CR or LF. Gives that
  /// character, or 0 when `bytes` ran out or there is an answer.
  char take_line(std::string_view& bytes, std::string& line);
  bool is_idle() const { return state_ == State::text; }
  /// What a terminal would send back.
  std::string take_answer() { return std::exchange(answer_, {}); }

private:
  enum class State : uint8_t { text, escape, charset, control_sequence, control_string };

  void step(char c, std::string& line);
  void end_sequence(char last, const std::string& line);
  void break_out(char end, std::string& line);

  State state_ = State::text;
  /// What the open sequence or string holds so far.
  std::string body_;
  /// A message has interrupted a string, which goes on after this line's end.
  bool resumes_string_ = false;
  /// The cursor was sent as far as it can go, which is how a program learns the screen's size.
  bool is_in_corner_ = false;
  std::string answer_;
};

} // namespace bootfarm
