#include "parsers/console/tap_line.hpp"

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/console/byte_scan.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

using TapKind = event::Tap::Kind;
using Directive = event::Tap::Directive;

// Keeps a line of nothing but prompts from being read over and over.
constexpr size_t deepest_indent = 8 * limits::tap_depth;

void read_description(std::string_view description, event::Tap& tap) {
  // XFAIL is kselftest's word for a failure that was expected.
  static const Pattern directive(R"((?i)(?:^|\s|\\\\)#\s*(?:(skip)|todo\b|xfail\b)(.*))");
  static const Pattern name(R"(^(?:- |-$)?(.*?)(?:(?:^|\s)#.*)?$)");
  // What follows the first field is diagnostic data, and excuses no failure.
  static const Pattern in_data(R"((?:^|\s)#\s.*#)");
  tap.has_dash = description.starts_with("- ");
  const auto found = directive.groups(description);
  if (!found.empty() && (tap.kind == TapKind::ok || !in_data.matches(description.substr(
                                                        0, description.size() - found[2].size()))))
    tap.directive = found[1].empty() ? Directive::todo : Directive::skip;
  static const Pattern escape(R"(\\([\\#]))");
  tap.name = escape.replace(
      std::string(clip(trim(name.groups(description).at(1)), limits::signature_bytes)), R"(\1)");
}

/// Spares most lines the expressions.
[[gnu::flatten]] bool opens_like_tap(std::string_view text) {
  size_t start = 0;
  while (start < text.size() && (text[start] == ' ' || text[start] == '\t' || text[start] == '#'))
    ++start;
  text.remove_prefix(start);
  if (text.empty())
    return false;
  switch (text.front()) {
    case 'o':
      return text.starts_with("ok");
    case 'n':
      return text.starts_with("not ok");
    case '1':
      return text.starts_with("1..");
    case 's':
      return text.starts_with("selftests");
    case 'B':
    case 'b':
      return lower_case(text.substr(0, 4)) == "bail";
    case 'K':
    case 'T':
      return text.starts_with("KTAP") || text.starts_with("TAP");
    default:
      return false;
  }
}

std::optional<event::Tap> read_text(std::string_view text) {
  static const Pattern form(
      R"(^([ \t]*(?:# +)*)(?:(K?TAP version \d+\s*$|selftests: )|1\.\.(\d{1,18})\s*(?:#.*)?$)"
      R"(|(ok|not ok)(?:\s+(\d{1,18}))?(?:\s+(.*))?$|(?i:Bail out!)(.*)))");
  const auto found = form.groups(text);
  if (found.empty())
    return std::nullopt;
  event::Tap tap{.kind = TapKind::bail_out,
                 .indent = found[1].size(),
                 .commented = found[1].find('#') != std::string_view::npos};
  if (!found[2].empty()) {
    tap.kind = TapKind::start;
    tap.is_ktap = found[2].starts_with("KTAP");
    if (found[2].starts_with("selftests") && !tap.commented)
      return std::nullopt;
  } else if (!found[3].empty()) {
    tap.kind = TapKind::plan;
    tap.number = parse_integer(found[3]);
  } else if (!found[4].empty()) {
    tap.kind = found[4] == "ok" ? TapKind::ok : TapKind::not_ok;
    tap.number = parse_integer(found[5]);
    read_description(trim(found[6]), tap);
  } else if (tap.commented) {
    // A nested kselftest that bails out is judged by its parent's line.
    return std::nullopt;
  } else {
    tap.name = clip(trim(found[7]), limits::signature_bytes);
  }
  return tap;
}

/// By its rarest letter.
[[gnu::flatten]] bool has_failure(std::string_view text) {
  for (size_t at = text.find('k'); at != std::string_view::npos; at = text.find('k', at + 1))
    if (text.substr(0, at).ends_with("not o"))
      return true;
  return false;
}

[[gnu::flatten]] bool may_follow_prefix(std::string_view text) {
  const auto ends_prefix = [](auto bytes) { return bytes == ':' || bytes == '#' || bytes == '$'; };
  for (size_t at = find_byte(text, ends_prefix); at < text.size();
       at = find_byte(text, ends_prefix)) {
    text.remove_prefix(at + 1);
    if (text.starts_with(' ') && opens_like_tap(text.substr(0, deepest_indent)))
      return true;
  }
  return false;
}

std::optional<event::Tap> read_tap(const Line& line) {
  // A service's name as the journal puts it, a getty's prompt, or a shell's.
  static const Pattern behind_prefix(R"(^(?:(?:\S+ )?\S+\[\d+\]:|\S+ login:|(?:\S+ )?\S*[#$]) )"
                                     R"(( *(?:(?:not )?ok \d|1\.\.\d|K?TAP version|Bail out!).*))");
  // Noise or a prompt can stand before a result, and a failure must not hide behind them.
  static const Pattern buried_failure(R"((?:\x{fffd}|\S ?[#$] )(not ok \d+.*))");
  auto tap = opens_like_tap(line.message()) ? read_text(line.message()) : std::nullopt;
  if (!tap && !line.from_kernel && line.restart > 0)
    tap = read_text(line.text.substr(line.restart));
  if (!tap && may_follow_prefix(line.message()) && behind_prefix.matches(line.message()))
    tap = read_text(behind_prefix.groups(line.message()).at(1));
  if (!tap && has_failure(line.text))
    if (const auto found = buried_failure.groups(line.text); !found.empty())
      tap = read_text(found[1]);
  if (tap)
    tap->from_kernel = line.from_kernel;
  return tap;
}

} // namespace

bool TapReader::Source::is_in_block(std::string_view message) {
  const size_t indent = std::min(message.find_first_not_of(" \t#"), message.size());
  const std::string_view text = trim(message.substr(indent));
  if (!block) {
    if (indent > *result && text == "---")
      block = indent;
    return block.has_value();
  }
  // A line further left is some other program's, or shows that the block was cut short.
  if (indent < *block)
    return false;
  if (indent == *block && text == "...")
    *this = {};
  return true;
}

std::optional<event::Tap> TapReader::read(const Line& line) {
  Source& source = sources_.at(line.from_kernel ? 1 : 0);
  const std::string_view message = line.message();
  if (source.result &&
      (message.starts_with(' ') || message.starts_with('#') || message.starts_with('\t')) &&
      source.is_in_block(message))
    return std::nullopt;
  auto tap = read_tap(line);
  if (tap)
    source = {tap->kind == TapKind::ok || tap->kind == TapKind::not_ok ? std::optional(tap->indent)
                                                                       : std::nullopt};
  return tap;
}

} // namespace bootfarm
