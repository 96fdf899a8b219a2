#include "models/text.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>
#include <utf8.h>
#include <array>
#include <cmath>

namespace bootfarm {

std::string from_utf16(const std::u16string& text) try {
  return utf8::utf16to8(text);
} catch (const utf8::exception&) {
  return {};
}

std::string valid_utf8(std::string_view bytes) {
  return utf8::replace_invalid(bytes);
}

std::string printable(std::string_view bytes) {
  std::string result;
  for (const char32_t code : utf8::utf8to32(valid_utf8(bytes))) {
    const bool control = (code < 0x20 && code != '\n') || (code >= 0x7f && code < 0xa0);
    // These reorder the text around them, or are no characters to XML.
    const bool unfit = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
                       code == 0xfffe || code == 0xffff;
    if (code == '\t')
      result += ' ';
    else if (control)
      result += fmt::format("\\x{:02x}", static_cast<unsigned>(code));
    else if (unfit)
      result += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
    else
      utf8::append(code, result);
  }
  return result;
}

std::string_view clip(std::string_view text, size_t bytes) {
  if (text.size() <= bytes)
    return text;
  text = text.substr(0, bytes);
  return text.substr(0, utf8::find_invalid(text));
}

size_t width_of(std::string_view text) {
  return static_cast<size_t>(utf8::unchecked::distance(text.begin(), text.end()));
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result)
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=.,/:@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain))
    return std::string(word);
  std::string result = "'";
  for (const char c : word)
    result += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return result + "'";
}

std::string shell_path(const std::string& path) {
  return shell_quote(path.starts_with('-') ? "./" + path : path);
}

std::string shell_line(const Words& words) {
  std::string line;
  for (const auto& word : words)
    line += (line.empty() ? "" : " ") + shell_quote(word);
  return line;
}

std::string after_stage(const std::vector<std::string>& stages, std::optional<size_t> stage) {
  return stage ? fmt::format("after stage '{}'", stages.at(*stage)) : "before the first stage";
}

std::vector<std::string_view> some_lines(std::string_view excerpt, size_t lines, bool from_start) {
  std::vector<std::string_view> all;
  while (!excerpt.empty()) {
    all.push_back(excerpt.substr(0, excerpt.find('\n')));
    excerpt.remove_prefix(std::min(all.back().size() + 1, excerpt.size()));
  }
  const auto count = static_cast<ptrdiff_t>(std::min(lines, all.size()));
  const auto first = from_start ? all.begin() : all.end() - count;
  return {first, first + count};
}

std::string quote_lines(std::string_view excerpt, size_t lines, bool from_start) {
  std::string text;
  for (const auto line : some_lines(excerpt, lines, from_start))
    text += fmt::format("      | {}\n", clip(line, 140));
  return text;
}

std::string format_size(uint64_t bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit)
    size /= 1024;
  return fmt::format("{:g} {}", std::round(size * 10) / 10, units.at(unit));
}

std::string count_of(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace bootfarm
