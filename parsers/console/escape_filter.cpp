#include "parsers/console/escape_filter.hpp"

#include <fmt/core.h>

#include "parsers/console/byte_scan.hpp"
#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {
namespace {

constexpr char esc = '\x1b';
constexpr size_t screen_rows = 24;
constexpr size_t screen_columns = 80;
// A longer string was begun by noise.
constexpr size_t longest_body = 4096;

constexpr auto is_control = [](auto bytes) { return bytes < 0x20 || bytes == 0x7f; };

} // namespace

char EscapeFilter::take_line(std::string_view& bytes, std::string& line) {
  while (!bytes.empty() && answer_.empty()) {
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
      break_out(c, line);
      return c;
    }
    step(c, line);
  }
  return 0;
}

/// No string holds a line end, so a message has landed in it, or noise has begun it.
void EscapeFilter::break_out(char end, std::string& line) {
  if (state_ == State::control_string) {
    const auto message = find_message_prefix(body_);
    line.append(body_, message ? message->first.span.begin : 0);
    resumes_string_ = message.has_value();
  }
  body_.clear();
  state_ =
      end == '\n' && std::exchange(resumes_string_, false) ? State::control_string : State::text;
}

void EscapeFilter::end_sequence(char last, const std::string& line) {
  static const Pattern far_away(R"(^\d{3,};\d{3,}H|^\d{3,}[BC])");
  const std::string sequence = body_ + last;
  if (sequence == "6n")
    answer_ = fmt::format(
        "\x1b[{};{}R", screen_rows,
        std::exchange(is_in_corner_, false) ? screen_columns : line.size() % screen_columns + 1);
  else if (sequence == "5n")
    answer_ = "\x1b[0n";
  else if (sequence == "c" || sequence == "0c")
    answer_ = "\x1b[?1;2c";
  else if (sequence == "18t")
    answer_ = fmt::format("\x1b[8;{};{}t", screen_rows, screen_columns);
  else if (last == 'H' || last == 'B' || last == 'C')
    is_in_corner_ = far_away.matches(sequence);
}

// The grammar is ECMA-48's.
void EscapeFilter::step(char c, std::string& line) {
  if (c == esc) {
    state_ = State::escape;
    body_.clear();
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
      if (c >= '@' && c <= '~') {
        state_ = State::text;
        end_sequence(c, line);
      } else if (body_.size() < longest_body) {
        body_ += c;
      }
      break;
    case State::control_string:
      if (c == '\a' || c == '\x18' || c == '\x1a' || body_.size() == longest_body)
        state_ = State::text;
      else if (!is_control(static_cast<unsigned char>(c)))
        body_ += c;
      break;
  }
}

} // namespace bootfarm
