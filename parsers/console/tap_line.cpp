#include "parsers/console/tap_line.hpp"

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/console/byte_scan.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

using TapKind = event::Tap::Kind;
using Directive = event::Tap::Directive;

void read_description(std::string_view description, event::Tap& tap) {
  // XFAIL is kselftest's word for a failure that was expected.
  static const Pattern directive(R"((?i)(?:^|[^\\])# *(?:(skip)|todo\b|xfail\b)(.*))");
  static const Pattern name(R"(^(?:- |-$)?(.*?)(?:(?:^|\s)#.*)?$)");
  const auto found = directive.groups(description);
  if (!found.empty())
    tap.directive = found[1].empty() ? Directive::todo : Directive::skip;
  tap.name = clip(trim(name.groups(description).at(1)), limits::signature_bytes);
}

std::optional<event::Tap> read_text(std::string_view text) {
  static const Pattern form(
      R"(^([ \t]*(?:# +)*)(?:(K?TAP version \d+\s*$|selftests: )|1\.\.(\d{1,18})\s*(?:#.*)?$)"
      R"(|(ok|not ok)(?:\s+(\d{1,18}))?(?:\s+(.*))?$|Bail out!(.*)))");
  // Spares most lines the expression.
  const auto word = text.substr(std::min(text.find_first_not_of(" \t#"), text.size()));
  constexpr std::array<std::string_view, 7> openings{"KTAP", "TAP",    "selftests", "1..",
                                                     "ok",   "not ok", "Bail"};
  if (std::ranges::none_of(openings, [&](auto opening) { return word.starts_with(opening); }))
    return std::nullopt;
  const auto found = form.groups(text);
  if (found.empty())
    return std::nullopt;
  event::Tap tap{.kind = TapKind::bail_out,
                 .indent = found[1].size(),
                 .commented = found[1].find('#') != std::string_view::npos};
  if (!found[2].empty()) {
    tap.kind = TapKind::start;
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

bool may_follow_prefix(std::string_view text) {
  return find_byte(text, [](auto bytes) { return bytes == ']' || bytes == '#' || bytes == '$'; }) <
             text.size() ||
         text.find("login:") != std::string_view::npos;
}

} // namespace

std::optional<event::Tap> read_tap(const Line& line) {
  // A service's name as the journal puts it, a getty's prompt, or a shell's.
  static const Pattern behind_prefix(R"(^(?:(?:\S+ )?\S+\[\d+\]:|\S+ login:|(?:\S+ )?\S*[#$]) )"
                                     R"(( *(?:(?:not )?ok \d|1\.\.\d|K?TAP version|Bail out!).*))");
  // Noise or a prompt can stand before a result, and a failure must not hide behind them.
  static const Pattern buried_failure(R"((?:\x{fffd}|\S ?[#$] )(not ok \d+.*))");
  auto tap = read_text(line.message());
  if (!tap && !line.from_kernel && line.restart > 0)
    tap = read_text(line.text.substr(line.restart));
  if (!tap && may_follow_prefix(line.message()) && behind_prefix.matches(line.message()))
    tap = read_text(behind_prefix.groups(line.message()).at(1));
  if (!tap && line.text.find("not ok") != std::string_view::npos)
    if (const auto found = buried_failure.groups(line.text); !found.empty())
      tap = read_text(found[1]);
  if (tap)
    tap->from_kernel = line.from_kernel;
  return tap;
}

} // namespace bootfarm
