#include "parsers/console/stage_tracker.hpp"

#include <fmt/core.h>

#include "models/text.hpp"
#include "parsers/quantities.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {

StageTracker::StageTracker(const ConsoleRules& rules, InputSender& input, PatternWatch& watched,
                           EventQueue& out)
    : rules_(&rules), input_(&input), watched_(&watched), out_(&out) {
  if (!rules.markers.empty())
    seen_.resize(rules.markers.front().size());
}

std::optional<Span> StageTracker::find(const Line& line, size_t stage, size_t marker) const {
  const Pattern& pattern = rules_->markers[stage][marker];
  const size_t from = line.id == used_id_ ? used_end_ : 0;
  auto span = line.find(pattern, from);
  // "Linux" and then "Linux version" may share text, but a prompt is never its own answer.
  if (!span && from > 0 && stage == stage_ && !rules_->profile.stages[stage - 1].types() &&
      pattern.source() != rules_->markers[stage - 1].back().source()) {
    span = line.find(pattern);
    if (span && span->end <= from)
      span.reset();
  }
  while (span && input_->is_echo(line, pattern, *span))
    span = span->end < line.text.size() ? line.find(pattern, span->begin + 1) : std::nullopt;
  return span;
}

/// Ticks off the awaited markers, and gives their stretch of the line once none is missing.
std::optional<Span> StageTracker::find_awaited(const Line& line) {
  std::optional<Span> stretch;
  for (size_t marker = 0; marker < seen_.size(); ++marker) {
    const auto span = seen_[marker] ? std::nullopt : find(line, stage_, marker);
    if (!span)
      continue;
    seen_[marker] = true;
    if (!std::exchange(any_seen_, true))
      out_->push(line.arrival(span->end), line.number, event::FirstMarker{});
    stretch = Span{std::min(span->begin, stretch.value_or(*span).begin),
                   std::max(span->end, stretch.value_or(*span).end)};
  }
  return std::find(seen_.begin(), seen_.end(), false) == seen_.end() ? stretch : std::nullopt;
}

/// A later stage whose marker ends by `before`, and is not also an earlier stage's.
std::optional<size_t> StageTracker::find_later(const Line& line, size_t before) const {
  // Trying every later marker at every stage would take the square of their number.
  if (!rules_->marker_filter.may_match(
          line, {std::min(line.id == used_id_ ? used_end_ : 0, before), before}))
    return std::nullopt;
  const auto& markers = rules_->markers;
  const auto is_shared = [&](Span span) {
    for (size_t stage = 0; stage <= stage_; ++stage)
      for (const Pattern& pattern : markers[stage])
        for (auto own = line.find(pattern); own && own->begin < span.end;
             own = line.find(pattern, std::max(own->end, own->begin + 1)))
          if (own->overlaps(span))
            return true;
    return false;
  };
  for (size_t stage = stage_ + 1; stage < markers.size(); ++stage)
    for (size_t marker = 0; marker < markers[stage].size(); ++marker)
      if (const auto span = find(line, stage, marker);
          span && span->end <= before && !is_shared(*span))
        return stage;
  return std::nullopt;
}

void StageTracker::observe(const Line& line, Duration now) {
  const auto& stages = rules_->profile.stages;
  if (stage_ == stages.size())
    return observe_check(line, now);
  if (skipped_ || !rules_->marker_filter.may_match(line))
    return;
  while (stage_ < stages.size()) {
    const auto span = find_awaited(line);
    // A growing line may yet turn out to be the awaited one.
    const bool may_skip = span ? span->begin > 0 : line.state != Line::State::growing;
    if (const auto later =
            may_skip ? find_later(line, span ? span->begin : line.text.size()) : std::nullopt) {
      skipped_ = true;
      const auto signature = fmt::format("stage '{}' came before stage '{}'", stages[*later].name,
                                         stages[stage_].name);
      return out_->push(line.last_arrival(), line.number,
                        event::Failure{FailureClass::missing_marker, signature});
    }
    if (!span)
      return;
    reach(line, *span, now);
  }
}

void StageTracker::reach(const Line& line, Span span, Duration now) {
  const Profile& profile = rules_->profile;
  const Stage& stage = profile.stages[stage_];
  watched_->observe(line, span.end);
  out_->push(line.arrival(span.end), line.number, event::StageReached{stage_});
  used_id_ = line.id;
  used_end_ = span.end;
  input_->acknowledge();
  if (++stage_ < profile.stages.size())
    seen_.assign(rules_->markers[stage_].size(), false);
  if (stage_ == profile.stages.size() && profile.shell_checks() > 0)
    type_check(line, span.end, now);
  else if (!stage.send.empty())
    input_->type({stage.send, stage.echo, stage_ - 1, !stage.send_env.empty()}, line, span.end,
                 now);
}

std::string StageTracker::shell_line(const ShellCheck& check, size_t index) {
  return fmt::format("sh -c {} </dev/null; echo bootfarm-check:{}:$?:\n",
                     shell_quote(check.command), index + 1);
}

void StageTracker::type_check(const Line& line, size_t prompt_end, Duration now) {
  const Profile& profile = rules_->profile;
  check_output_ = {};
  input_->type({shell_line(profile.checks->commands[check_], check_), profile.stages.back().echo},
               line, prompt_end, now);
}

void StageTracker::observe_check(const Line& line, Duration now) {
  static const Pattern result(R"(bootfarm-check:(\d+):(\d{1,3}):)");
  if (check_ >= rules_->profile.shell_checks() || !line.finished() || line.from_kernel)
    return;
  const auto found = result.groups(line.text);
  const bool is_result = !found.empty() && parse_integer(found[1]) == check_ + 1;
  // Without an echo the output starts behind the prompt, and its last line may have no end.
  const auto output =
      line.text.substr(0, is_result ? found[0].data() - line.text.data() : line.text.size());
  check_output_.add(output.substr(line.id == used_id_ ? std::min(used_end_, output.size()) : 0));
  if (!is_result)
    return;
  const auto status = static_cast<unsigned>(parse_integer(found[2]).value_or(1));
  out_->push(
      line.last_arrival(), line.number,
      event::ShellCheckEnded{
          check_, status, check_output_.excerpt(rules_->profile.checks->commands[check_].command),
          status == 0 ? "" : normalise(check_output_.last_line()), stage_ + check_});
  input_->acknowledge();
  if (++check_ < rules_->profile.shell_checks())
    type_check(line, line.text.size(), now);
}

} // namespace bootfarm
