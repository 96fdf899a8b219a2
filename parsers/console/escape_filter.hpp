#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bootfarm {

/// Takes terminal escapes and control characters out of a byte stream, however it is cut. A line
/// end always breaks out of an escape, so that line noise cannot swallow what follows.
class EscapeFilter {
public:
  /// Moves text from the front of `bytes` to `line`, up to the first CR or LF. Gives that
  /// character, or 0 when `bytes` ran out.
  char take_line(std::string_view& bytes, std::string& line);
  bool is_idle() const { return state_ == State::text; }

private:
  enum class State : uint8_t { text, escape, charset, control_sequence, control_string };

  void step(char c, std::string& line);

  State state_ = State::text;
};

} // namespace bootfarm
