#include "parsers/console/log_repair.hpp"

#include <array>

#include <yaml-cpp/yaml.h>

#include "parsers/console/byte_scan.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {
namespace {

/// Spares most lines the expressions.
[[gnu::flatten]] bool may_be_damaged(std::string_view line) {
  const auto is_suspect = [](auto bytes) {
    return bytes == '[' || bytes == '^' || bytes == '&' || bytes == '#' || bytes == '\\' ||
           bytes >= 0x80;
  };
  // The usual line starts with the kernel's stamp.
  line.remove_prefix(line.starts_with("[ ") ? 2 : 0);
  for (size_t at = find_byte(line, is_suspect); at < line.size();
       at = find_byte(line, is_suspect)) {
    const char found = line[at];
    line.remove_prefix(at + 1);
    const size_t last = line.find_first_not_of("0123456789;:?");
    const bool ends_sequence =
        last != std::string_view::npos &&
        std::string_view("mKJHhln").find(line[last]) != std::string_view::npos;
    if (found == '[' ? ends_sequence && !line.starts_with("mem ")
                     : found != '#' || line.starts_with('0'))
      return true;
  }
  return false;
}

} // namespace

std::optional<std::string> repair_line(std::string_view line) {
  static const std::array rewrites = std::to_array<std::pair<Pattern, std::string_view>>({
      {Pattern(R"(&nbsp;|[\x{a0}\x{2007}\x{202f}])"), " "},
      {Pattern(R"([\x{200b}\x{ad}])"), ""},
      {Pattern("&lt;"), "<"},
      {Pattern("&gt;"), ">"},
      {Pattern("&quot;"), "\""},
      {Pattern("&#39;|&#x27;"), "'"},
      {Pattern("&amp;"), "&"},
      // As `cat -v`, less, rsyslog, a programming language or a font shows ESC.
      {Pattern(
           R"((?:\^\[|<?ESC>?|<(?:0x)?1[bB]>|&#27;|#033|\\(?:e|0?33|x1[bB]|u001[bB])|[\x{241b}\x{2190}\x{fffd}])\[[\d;:?]*[mKJHhlnA-G])"),
       ""},
      {Pattern(R"((?:\^M|#015)+(\[|\r?\n|$))"), "\r\\1"},
  });
  // Without its ESC, a colour is told from "[10ms]" and "[5m]" by its number.
  static const std::array bare_escapes = std::to_array<std::pair<Pattern, std::string_view>>({
      {Pattern(R"(\??\[(?:(?:\d{1,3}[;:])+\d{1,3}m|00?m|\?\d+[hl]|6n))"), ""},
      {Pattern(R"(\[[02]?[KJ](\[|\s|$))"), R"(\1)"},
      {Pattern(R"(\[(?:0?1|[39]\d)m([^]s]|s[^]]|$)|\[m([^]\w]|$))"), R"(\1\2)"},
  });
  if (!may_be_damaged(line))
    return std::nullopt;
  std::string text(line);
  for (const auto& [pattern, with] : rewrites)
    text = pattern.replace(std::move(text), with);
  if (line.find('\x1b') == std::string_view::npos)
    for (const auto& [pattern, with] : bare_escapes)
      text = pattern.replace(std::move(text), with);
  return text;
}

std::string from_lava(std::string_view line) {
  try {
    const YAML::Node entry = YAML::Load(std::string(line))[0];
    // What the device says once LAVA has stopped waiting for it is feedback.
    const auto level = entry["lvl"].as<std::string>();
    if (level == "target" || level == "feedback")
      return entry["dt"].as<std::string>() + " " + entry["msg"].as<std::string>() + "\n";
    // An empty line keeps the line numbers right.
    return "\n";
  } catch (const YAML::Exception&) {
    // A torn entry may still hold a panic.
    return std::string(line);
  }
}

} // namespace bootfarm
