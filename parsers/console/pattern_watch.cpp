#include "parsers/console/pattern_watch.hpp"

#include "models/temporal/terms.hpp"
#include "models/temporal/world.hpp"
#include "models/text.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

double captured_value(std::string_view text) {
  return text.empty() ? undefined : parse_printed_number(text).value_or(value_of_text(text));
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

void PatternWatch::observe(Line line, std::optional<size_t> marker_end) {
  if (patterns_->empty())
    return;
  const size_t end = marker_end.value_or(line.text.size());
  line.text = line.text.substr(0, end);
  line.restart = std::min(line.restart, end);
  line.state = Line::State::finished;
  auto matches = match_patterns(*patterns_, line);
  if (line.id == partial_id_)
    std::erase_if(matches, [&](const auto& match) {
      return std::ranges::count(occurred_, match.pattern) > 0;
    });
  if (matches.empty())
    return;
  if (marker_end && std::exchange(partial_id_, line.id) != line.id)
    occurred_.clear();
  for (size_t i = 0; line.id == partial_id_ && i < matches.size(); ++i)
    occurred_.push_back(matches[i].pattern);
  const Stamp stamp = marker_end ? line.arrival(end) : line.last_arrival();
  out_->push(stamp, line.number,
             event::Traced{{.kind = Record::Kind::console,
                            .is_timed = stamp.exact,
                            .time = stamp.at,
                            .line = line.number,
                            .text = std::string(clip(line.text, limits::signature_bytes)),
                            .matches = std::move(matches)}});
}

} // namespace bootfarm
