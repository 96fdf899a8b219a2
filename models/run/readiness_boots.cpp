// What it means for a run's outcome that one boot ends and another begins.
#include <fmt/core.h>

#include "models/run/readiness.hpp"

namespace bootfarm {

void Readiness::on(const event::Leftover& leftover, const Event& /*event*/) {
  // A report stands unless its boot went on to shut down, since it may be this one's first try.
  std::erase_if(doubted_, [&](const Event& event) {
    const auto* failure = std::get_if<event::Failure>(&event.what);
    return leftover.is_orderly ||
           (failure != nullptr && failure->failure_class == FailureClass::missing_marker);
  });
  judge_doubted();
}

void Readiness::on(const event::RestartDue& /*due*/, const Event& /*event*/) {
  if (decided_ || std::exchange(awaits_restart_, true))
    return;
  step_start_ = now_;
  held_ = {};
}

bool Readiness::may_be_recovered_from(const Event& event) const {
  const auto* failure = std::get_if<event::Failure>(&event.what);
  if (failure == nullptr || failure->failure_class == FailureClass::parser_error || decided_ ||
      ready_ || !is_again_ || !profile_->recovery)
    return false;
  // A run that is cut live has begun its stages again once already.
  return restarts_ < profile_->power_cut.value().resets + (profile_->recovery > 0U ? 1 : 0);
}

void Readiness::on(const event::Reset& reset, const Event& event) {
  known_report_.reset();
  if (reset.plan && (!decided_ || outcome_.verdict != Verdict::pass)) {
    if (reset.plan->first_stage && !decided_)
      begin_stages_again(*reset.plan->first_stage, event.line);
    outcome_.boot_lines.push_back(reset.first_line > 0 ? reset.first_line : event.line + 1);
    return;
  }
  judge_now(recoverable_);
  // Once the listening is over, a reset ends a boot that has passed.
  if (!decided_ || (!profile_->console.settle && now_.at <= step_start_.at + longest_listening))
    on(event::Failure{FailureClass::reboot, reset.how, reset.excerpt}, event);
}

void Readiness::begin_stages_again(size_t first_stage, uint64_t line) {
  // A recovery may be cut short anywhere, but each boot of a cycle owes all its results.
  if (auto problem = profile_->recovery ? std::nullopt : ledger_.close())
    return fail(FailureClass::check_failed, std::move(*problem), now_, line);
  if (judge_measures(false); decided_)
    return;
  if (!profile_->recovery && !first_boot_) {
    first_boot_ = {outcome_, last_stage_};
    first_boot_->outcome.observed = step_start_.at - first_marker_.value_or(step_start_.at);
  }
  if (profile_->recovery)
    std::ranges::fill(outcome_.checks, CheckResult::not_run);
  ledger_ = {profile_->checks, [this](std::string_view what) { return note_if_known(what); }};
  suspicion_.reset();
  recoverable_.clear();
  ready_.reset();
  ++restarts_;
  is_again_ = true;
  awaits_restart_ = is_asking_ = false;
  outcome_.stage_times.resize(std::min(outcome_.stage_times.size(), first_stage));
  for (auto* stages : {&outcome_.skipped_stages, &outcome_.untimed_stages})
    std::erase_if(*stages, [&](size_t stage) { return stage >= first_stage; });
  skip_stages_to(first_stage);
  awaited_step_ = profile_->step_from(first_stage, true);
  step_start_ = now_;
  held_ = {};
}

} // namespace bootfarm
