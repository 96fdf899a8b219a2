#include "parsers/console/escape_filter.hpp"

#include <algorithm>

namespace bootfarm {
namespace {

constexpr char esc = '\x1b';

constexpr bool is_control(char c) {
  return static_cast<unsigned char>(c) < 0x20 || c == '\x7f';
}

} // namespace

char EscapeFilter::take_line(std::string_view& bytes, std::string& line) {
  while (!bytes.empty()) {
    if (state_ == State::text) {
      const auto* const end = std::find_if(bytes.begin(), bytes.end(), is_control);
      const auto length = static_cast<size_t>(end - bytes.begin());
      line.append(bytes.data(), length);
      bytes.remove_prefix(length);
      if (bytes.empty())
        break;
    }
    const char c = bytes.front();
    bytes.remove_prefix(1);
    if (c == '\n' || c == '\r') {
      state_ = State::text;
      return c;
    }
    step(c, line);
  }
  return 0;
}

// The grammar is ECMA-48's.
void EscapeFilter::step(char c, std::string& line) {
  if (c == esc) {
    state_ = State::escape;
    return;
  }
  const bool intermediate = c >= ' ' && c <= '/';
  switch (state_) {
    case State::text:
      if (c == '\t')
        line += c;
      else if (c == '\b' && !line.empty())
        line.pop_back();
      break;
    case State::escape:
      if (c == '[')
        state_ = State::control_sequence;
      else if (std::string_view("]PX^_").find(c) != std::string_view::npos)
        state_ = State::control_string;
      else if (!is_control(c))
        state_ = intermediate ? State::charset : State::text;
      break;
    case State::charset:
      if (!intermediate)
        state_ = State::text;
      break;
    case State::control_sequence:
      // No terminal ends a sequence with a bracket: a kernel message has landed inside it.
      if (c == '[')
        line += c;
      if (c >= '@' && c <= '~')
        state_ = State::text;
      break;
    case State::control_string:
      if (c == '\a' || c == '\x18' || c == '\x1a')
        state_ = State::text;
      break;
  }
}

} // namespace bootfarm
