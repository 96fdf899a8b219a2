#include "parsers/console/escape_filter.hpp"

#include "parsers/console/byte_scan.hpp"

namespace bootfarm {
namespace {

constexpr char esc = '\x1b';

constexpr auto is_control = [](auto bytes) { return bytes < 0x20 || bytes == 0x7f; };

} // namespace

char EscapeFilter::take_line(std::string_view& bytes, std::string& line) {
  while (!bytes.empty()) {
    if (state_ == State::text) {
      const size_t length = find_byte(bytes, is_control);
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
      else if (!is_control(static_cast<unsigned char>(c)))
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
