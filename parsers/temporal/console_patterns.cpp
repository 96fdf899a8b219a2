#include "parsers/temporal/console_patterns.hpp"

#include <charconv>

#include "models/temporal/terms.hpp"
#include "models/temporal/world.hpp"
#include "models/text.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

double captured_value(std::string_view text) {
  uint64_t hex = 0;
  if (text.starts_with("0x") &&
      std::from_chars(text.data() + 2, text.end(), hex, 16).ptr == text.end())
    return static_cast<double>(hex);
  return text.empty() ? undefined : parse_number(trim(text)).value_or(value_of_text(text));
}

} // namespace

std::vector<Record::Match> match_patterns(const std::vector<Pattern>& patterns, const Line& line) {
  std::vector<Record::Match> matches;
  for (size_t pattern = 0; pattern < patterns.size(); ++pattern) {
    const auto span = line.find(patterns[pattern]);
    if (!span)
      continue;
    Record::Match& match = matches.emplace_back(Record::Match{pattern});
    // The match may be anchored after the kernel's prefix.
    auto groups =
        patterns[pattern].groups(line.text.substr(span->begin >= line.restart ? line.restart : 0));
    if (groups.empty())
      groups = patterns[pattern].groups(line.text);
    match.captures.resize(patterns[pattern].group_count(), undefined);
    for (size_t group = 1; group < groups.size(); ++group)
      match.captures[group - 1] = captured_value(groups[group]);
  }
  return matches;
}

} // namespace bootfarm
