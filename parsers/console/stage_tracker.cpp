#include "parsers/console/stage_tracker.hpp"

#include <fmt/core.h>

#include "models/text.hpp"

namespace bootfarm {
namespace {

// How long a prompt may be, and how many lines a message in it.
constexpr size_t longest_prompt = 100;
constexpr size_t lines_in_prompt = 3;

bool looks_like_prompt(std::string_view text) {
  return ends_in_prompt(text) || trim(text).ends_with(':');
}

} // namespace

StageTracker::StageTracker(const ConsoleRules& rules, InputSender& input, PatternWatch& watched,
                           GuestShell& shell, CheckSequence& checks, BootPlan& plan,
                           EventQueue& out)
    : rules_(&rules),
      input_(&input),
      watched_(&watched),
      shell_(&shell),
      checks_(&checks),
      plan_(&plan),
      out_(&out) {
  start_over(0);
}

void StageTracker::start_over(std::optional<size_t> first_stage) {
  is_out_of_order_ = is_out_of_order_ && !first_stage;
  await(first_stage.value_or(stage_));
  if (first_stage)
    run_if_asked(GuestShell::Prompt::later, true, {}, 0, {});
}

void StageTracker::await(size_t stage) {
  const Profile& profile = rules_->profile;
  stage_ = profile.step_from(stage, plan_->is_again());
  seen_.clear();
  recent_.clear();
  for (stage = stage_;
       stage < profile.stages.size() && stage <= profile.last_awaited(stage_, plan_->is_again());
       ++stage)
    seen_.emplace_back(rules_->markers[stage].size());
}

void StageTracker::run_if_asked(GuestShell::Prompt prompt, bool verify, const Line& line,
                                size_t prompt_end, Duration now) {
  const auto& stages = rules_->profile.stages;
  if (stage_ < stages.size() && !stages[stage_].run.empty() && plan_->may_reach(stage_))
    shell_->start({job_of_stage(stages[stage_].name), stages[stage_].run, verify,
                   std::min<Duration>(stages[stage_].deadline / 3, 10s)},
                  prompt, line, prompt_end, now);
}

void StageTracker::take_result(const GuestShell::Result& result, const Line& line) {
  if (result.status == 0U || stage_ == rules_->profile.stages.size())
    return;
  const auto signature = fmt::format("stage '{}' failed with status {}{}{}",
                                     rules_->profile.stages[stage_].name, result.status.value_or(1),
                                     result.last_words.empty() ? "" : ": ", result.last_words);
  out_->push(line.last_arrival(), line.number,
             event::Failure{FailureClass::check_failed, signature, result.excerpt});
}

std::optional<Span> StageTracker::find(const Line& line, size_t stage, size_t marker) const {
  const Pattern& pattern = rules_->markers[stage][marker];
  const size_t from = line.id == used_id_ ? used_end_ : 0;
  auto span = line.find(pattern, from);
  // "Linux" and then "Linux version" may share text, but a prompt is never its own answer.
  if (!span && from > 0 && stage == stage_ && stage > 0 &&
      !rules_->profile.stages[stage - 1].types() &&
      pattern.source() != rules_->markers[stage - 1].back().source()) {
    span = line.find(pattern);
    if (span && span->end <= from)
      span.reset();
  }
  while (span && input_->is_echo(line, pattern, *span))
    span = span->end < line.text.size() ? line.find(pattern, span->begin + 1) : std::nullopt;
  return span;
}

/// A message without a stamp may have landed in a prompt, and ended the line there.
std::optional<Span> StageTracker::find_torn_prompt(const Line& line, const Pattern& marker) const {
  if (line.state != Line::State::resting || line.from_kernel || line.id == used_id_ ||
      line.text.size() > longest_prompt)
    return std::nullopt;
  for (const std::string& earlier : recent_)
    for (size_t length = 1; length < earlier.size(); ++length) {
      const std::string joined = earlier.substr(0, length).append(line.text);
      const auto span =
          looks_like_prompt(joined) ? marker.find(joined, {0, joined.size()}) : std::nullopt;
      if (span && span->begin < length && span->end > length &&
          trim(joined.substr(span->end)).empty())
        return Span{0, span->end - length};
    }
  return std::nullopt;
}

/// Ticks off the awaited markers, and gives the first stage that has all of its own.
std::optional<StageTracker::Found> StageTracker::find_awaited(const Line& line) {
  std::optional<Found> first;
  for (size_t stage = stage_; stage < stage_ + seen_.size(); ++stage) {
    std::vector<bool>& seen = seen_[stage - stage_];
    std::optional<Span> stretch;
    for (size_t marker = 0; marker < seen.size() && plan_->may_reach(stage); ++marker) {
      auto span = seen[marker] ? std::nullopt : find(line, stage, marker);
      if (!span && !seen[marker])
        span = find_torn_prompt(line, rules_->markers[stage][marker]);
      if (!span)
        continue;
      seen[marker] = true;
      if (!std::exchange(any_seen_, true))
        out_->push(line.arrival(span->end), line.number, event::FirstMarker{});
      stretch = Span{std::min(span->begin, stretch.value_or(*span).begin),
                     std::max(span->end, stretch.value_or(*span).end)};
    }
    if (stretch && std::find(seen.begin(), seen.end(), false) == seen.end() &&
        (!first || stretch->end < first->span.end))
      first = {stage, *stretch};
  }
  return first;
}

/// A later stage whose marker ends by `before`, and is not also an earlier stage's.
std::optional<size_t> StageTracker::find_later(const Line& line, size_t before) const {
  // Trying every later marker at every stage would take the square of their number.
  if (plan_->expects_reset(stage_) || !rules_->profile.stages[stage_].run.empty() ||
      !rules_->marker_filter.may_match(
          line, {std::min(line.id == used_id_ ? used_end_ : 0, before), before}))
    return std::nullopt;
  const auto& markers = rules_->markers;
  const auto is_shared = [&](Span span) {
    for (size_t stage = 0; stage < stage_ + seen_.size(); ++stage)
      for (const Pattern& pattern : markers[stage])
        for (auto own = line.find(pattern); own && own->begin < span.end;
             own = line.find(pattern, std::max(own->end, own->begin + 1)))
          if (own->overlaps(span))
            return true;
    return false;
  };
  // The stages from the next reset on are another boot's, and this one may well show their markers.
  const Profile& profile = rules_->profile;
  for (size_t stage = stage_ + seen_.size();
       stage < markers.size() && profile.stages[stage].most_resets == 0 &&
       stage != profile.recovery;
       ++stage)
    for (size_t marker = 0; marker < markers[stage].size() && plan_->may_reach(stage); ++marker)
      if (const auto span = find(line, stage, marker);
          span && span->end <= before && !is_shared(*span))
        return stage;
  return std::nullopt;
}

void StageTracker::observe(const Line& line, Duration now, bool may_be_leftover) {
  const auto& stages = rules_->profile.stages;
  if (stage_ == stages.size() || is_out_of_order_)
    return;
  const size_t before = stage_;
  for (const bool may_match = rules_->marker_filter.may_match(line);
       may_match && stage_ < stages.size();) {
    const auto found = find_awaited(line);
    // A growing line may yet turn out to be the awaited one.
    const bool may_skip = found ? found->span.begin > 0 : line.state != Line::State::growing;
    if (const auto later = may_skip ? find_later(line, found ? found->span.begin : line.text.size())
                                    : std::nullopt) {
      is_out_of_order_ = true;
      const auto signature =
          fmt::format("stage '{}' came before stage '{}'", stages[*later].name,
                      stages[rules_->profile.last_awaited(stage_, plan_->is_again())].name);
      return out_->push(line.last_arrival(), line.number,
                        event::Failure{.failure_class = FailureClass::missing_marker,
                                       .signature = signature,
                                       .may_be_leftover = may_be_leftover && stage_ == 0});
    }
    if (!found)
      break;
    reach(line, *found, now);
  }
  if (stage_ > before || !line.finished() || line.from_kernel || line.is_status ||
      line.id == used_id_)
    return;
  recent_.emplace_front(clip(line.text, longest_prompt));
  recent_.resize(std::min(recent_.size(), lines_in_prompt));
  look_for_buried_prompt(line, now);
}

/// A marker that ends in `$` misses a prompt with a message behind it.
void StageTracker::look_for_buried_prompt(const Line& line, Duration now) {
  const Profile& profile = rules_->profile;
  for (size_t stage = stage_; stage < stage_ + seen_.size(); ++stage) {
    const Pattern& marker = rules_->markers[stage].front();
    const bool types =
        profile.stages[stage].types() ||
        (stage + 1 == profile.stages.size() ? profile.shell_checks() > 0
                                            : !profile.stages[stage + 1].run.empty());
    // A blind Enter would stop a boot loader, so it is only for a guest that is typed at anyway.
    if (!marker.source().ends_with('$') || !plan_->may_reach(stage) ||
        rules_->markers[stage].size() > 1 || !(types || input_->has_typed()))
      continue;
    const std::string_view start = clip(line.text, longest_prompt);
    for (size_t end = start.find(' '); end != std::string_view::npos;
         end = start.find(' ', end + 1)) {
      const std::string_view prompt = start.substr(0, end + 1);
      const auto span =
          looks_like_prompt(prompt) ? marker.find(prompt, {0, prompt.size()}) : std::nullopt;
      if (!span || input_->is_echo(line, marker, *span))
        continue;
      // Enter would be an empty password. A saved log has what was typed behind the prompt.
      return (asks_for_secret(prompt) || !input_->is_live()) && types
                 ? reach(line, {stage, *span}, now)
                 : input_->nudge(now);
    }
  }
}

void StageTracker::reach(const Line& line, Found found, Duration now) {
  const Stage& stage = rules_->profile.stages[found.stage];
  const size_t end = found.span.end;
  watched_->observe(line, end);
  for (size_t skipped = stage_; skipped < found.stage; ++skipped)
    out_->push(line.arrival(end), line.number, event::StageReached{skipped, true});
  const auto announce = [&] {
    out_->push(line.arrival(end), line.number, event::StageReached{found.stage});
  };
  used_id_ = line.id;
  used_end_ = end;
  input_->acknowledge(line, now);
  plan_->note_reached(found.stage);
  await(found.stage + 1);
  // A `run` stage is reached by its status, and the shell's prompt has yet to come.
  using enum GuestShell::Prompt;
  const bool has_run = !stage.run.empty();
  const auto prompt = !stage.send.empty() ? later : has_run ? next : here;
  if (seen_.empty())
    checks_->begin(stage, prompt, line, end, now, announce);
  else
    announce();
  run_if_asked(prompt, stage.echo, line, end, now);
  if (!stage.send.empty())
    input_->type(
        {stage.send, stage.echo, found.stage, !stage.send_env.empty(), stage.repeat, has_run}, line,
        end, now);
}

} // namespace bootfarm
