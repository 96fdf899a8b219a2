#include "parsers/console/dialects/linux.hpp"

namespace bootfarm {
namespace {

/// Every kernel line passes through here, which is why this is no regular expression.
struct Cursor {
  std::string_view text;
  size_t at = 0;

  bool take(char c) {
    const bool found = at < text.size() && text[at] == c;
    at += found ? 1 : 0;
    return found;
  }

  /// Appends up to nine digits to `value`, and gives their number.
  size_t digits(int64_t& value) {
    size_t count = 0;
    int64_t sum = value;
    for (const char c : text.substr(at, 9)) {
      if (c < '0' || c > '9')
        break;
      sum = sum * 10 + (c - '0');
      ++count;
    }
    value = sum;
    at += count;
    return count;
  }

  bool open_field() {
    if (!take('['))
      return false;
    for (int blanks = 0; blanks < 8 && take(' ');)
      ++blanks;
    return true;
  }

  /// The rest move only on success.
  std::optional<Duration> time(size_t fewest_decimals) {
    Cursor next = *this;
    int64_t ticks = 0;
    if (!next.open_field() || next.digits(ticks) == 0 || !next.take('.'))
      return std::nullopt;
    size_t decimals = next.digits(ticks);
    // Amlogic adds the CPU, and `dmesg -d` the time since the last line.
    if (int64_t cpu = 0; next.take('@'))
      next.digits(cpu);
    else if (next.text.substr(next.at).starts_with(" <") &&
             next.text.substr(next.at, 16).ends_with(">]"))
      next.at += 15;
    if (decimals < fewest_decimals || !next.take(']'))
      return std::nullopt;
    for (; decimals < 9; ++decimals)
      ticks *= 10;
    *this = next;
    return Duration(ticks);
  }

  bool caller() {
    Cursor next = *this;
    int64_t id = 0;
    return adopt(next, next.open_field() && (next.take('T') || next.take('C')) &&
                           next.digits(id) > 0 && next.take(']') && is_padded(next, 8));
  }

  bool level() {
    Cursor next = *this;
    int64_t value = 0;
    return adopt(next, next.take('<') && next.digits(value) > 0 && value < 192 && next.take('>'));
  }

  /// The kernel pads a field to its width, and a program's "[T1]" or "[0.001234]" has no blank.
  bool is_padded(const Cursor& end, size_t width) const {
    return end.at - at >= width || text[at + 1] == ' ';
  }

  bool adopt(const Cursor& next, bool success) {
    if (success)
      at = next.at;
    return success;
  }
};

/// Nearly every line starts in exactly this form: "[    1.500000] ".
std::optional<MessagePrefix> usual_prefix(std::string_view line) {
  constexpr size_t length = 15;
  const char* text = line.data();
  if (line.size() < length || text[0] != '[' || text[6] != '.' || text[13] != ']' ||
      text[14] != ' ')
    return std::nullopt;
  int64_t microseconds = 0;
  size_t at = 1;
  while (at < 5 && text[at] == ' ')
    ++at;
  for (; at < 13; at += at == 5 ? 2 : 1) {
    if (text[at] < '0' || text[at] > '9')
      return std::nullopt;
    microseconds = microseconds * 10 + (text[at] - '0');
  }
  return MessagePrefix{{0, length}, microseconds * 1us};
}

} // namespace

[[gnu::flatten]] std::optional<MessagePrefix> find_kernel_prefix(std::string_view line,
                                                                 size_t from) {
  if (from == 0) {
    if (const auto usual = usual_prefix(line))
      return usual;
    Cursor cursor{line};
    const bool level = cursor.level();
    const auto time = cursor.time(1);
    const bool caller = cursor.caller();
    if (time || caller)
      cursor.take(' ');
    if (level || time || caller)
      return MessagePrefix{{0, cursor.at}, time};
  }
  for (size_t at = line.find('[', from); at != std::string_view::npos;
       at = line.find('[', at + 1)) {
    Cursor cursor{line, at};
    const auto time = cursor.time(6);
    if ((time && !Cursor{line, at}.is_padded(cursor, 14)) || (!cursor.caller() && !time))
      continue;
    cursor.take(' ');
    const bool has_level = at >= from + 3 && Cursor{line.substr(at - 3, 3)}.level();
    return MessagePrefix{{has_level ? at - 3 : at, cursor.at}, time};
  }
  return std::nullopt;
}

} // namespace bootfarm
