// What the end of a run's stream means for its outcome.
#include <fmt/core.h>

#include "models/run/readiness.hpp"

namespace bootfarm {
namespace {

// A guest fails at once when its disk does, and the host's word of that may be read a little later.
constexpr Duration host_fault_reach = 1s;

} // namespace

void Readiness::on(const event::End& end, const Event& /*event*/) {
  ended_ = true;
  outcome_.services_unchecked = end.services_unchecked;
  outcome_.had_output = end.had_output;
  outcome_.kernel_version = end.kernel_version;
  judge_end(end);
  if (outcome_.verdict == Verdict::pass)
    judge_measures(true);
  outcome_.reached_last_stage =
      !profile_->stages.empty() && outcome_.stage_times.size() == profile_->stages.size();
  if (timed_out())
    sign_timeout(end);
  if (properties_) {
    if (outcome_.verdict == Verdict::pass)
      properties_->note_results(outcome_);
    properties_->note_steering(outcome_, true);
  }
  if (outcome_.verdict != Verdict::fail)
    return;
  if (outcome_.excerpt.empty())
    outcome_.excerpt = end.excerpt;
  if (timed_out() && outcome_.late_by)
    outcome_.excerpt +=
        fmt::format("it came {} after its deadline\n", format_duration(*outcome_.late_by));
  outcome_.ended_by_known = note_if_known(outcome_.signature);
}

void Readiness::judge_end(const event::End& end) {
  using enum StreamItem::Kind;
  if (end.kind == stand_fault)
    return give_up(ErrorCause::stand, end.detail, now_);
  // What the console has shown stands. Silence, or the lack of a failure, proves nothing.
  if (end.kind == stand_lost && (outcome_.verdict != Verdict::fail || timed_out()))
    return give_up(ErrorCause::stand, end.detail, now_);
  if (end.kind == host_fault && (!decided_ || (outcome_.verdict == Verdict::fail &&
                                               now_.at - outcome_.time < host_fault_reach)))
    return give_up(ErrorCause::host, end.detail, now_);
  if (suspicion_ && can_fail())
    return fail(FailureClass::check_failed, ledger_.suspected().value_or(""), now_, 0);
  if (end.kind == done)
    judge_result(end.detail);
  else if (end.kind == exit || end.kind == crash)
    judge_exit(end);
  else if (!decided_ && end.kind == cut)
    give_up(ErrorCause::stopped, "the farm was stopped before a verdict", now_);
  else if (!decided_)
    give_up(ErrorCause::unproven, end.detail, now_);
}

void Readiness::judge_result(std::string_view data) {
  const std::string_view failure = data.substr(0, data.find('\n'));
  outcome_.result = data.substr(std::min(failure.size() + 1, data.size()));
  if (decided_)
    return;
  if (!failure.empty())
    return fail(FailureClass::check_failed, std::string(failure), now_, 0);
  outcome_.stage_times.resize(profile_->stages.size(), now_.at);
  decide(Verdict::pass, now_);
}

void Readiness::judge_exit(const event::End& end) {
  if (!can_fail())
    return;
  const std::string_view how = std::string_view(end.detail).substr(0, end.detail.find('\n'));
  const bool is_clean = how.empty() || how == StreamItem::clean_exit;
  const std::string cause = fmt::format("{} {}{}{}", end.is_machine ? "QEMU" : "the command", how,
                                        end.child_words.empty() ? "" : ": ", end.child_words);
  const bool has_crashed = end.kind == StreamItem::Kind::crash;
  const bool is_settling = !decided_ && profile_->console.settles();
  // QEMU aborts with these words when the guest's CPU can go no further.
  if (has_crashed && end.child_words.starts_with("qemu: fatal:"))
    fail(FailureClass::panic, cause, now_, 0);
  else if ((ready_ || awaits_restart_) && is_settling && is_clean && !has_crashed &&
           end.is_machine && !may_power_off_)
    fail(FailureClass::power_off, "the machine powered off", now_, 0);
  else if (!ready_ && !profile_->stages.empty())
    fail(FailureClass::missing_marker,
         "the console ended before " + awaited() + (is_clean ? "" : "; " + cause) +
             (end.refusal.empty() ? "" : "; " + end.refusal),
         now_, 0);
  else if (has_crashed || (is_settling && !is_clean))
    fail(FailureClass::forbidden_message, cause, now_, 0);
  else if (auto problem = ledger_.close())
    fail(FailureClass::check_failed, std::move(*problem), now_, 0);
  else if (!decided_)
    finish_ready();
}

void Readiness::sign_timeout(const event::End& end) {
  std::string& signature = outcome_.signature;
  if (outcome_.late_by)
    signature =
        (late_stage_ ? fmt::format("stage '{}'", profile_->stages[*late_stage_].name) : awaited()) +
        " came late";
  else if (!end.refusal.empty())
    signature += "; " + end.refusal;
  else if (!end.awaited.empty())
    signature += "; " + end.awaited;
  else if (!end.blocked_in.empty())
    signature += "; blocked in " + end.blocked_in;
  else if (!end.last_words.empty())
    signature.append(quoting).append(end.last_words);
  else
    signature += "; the console stayed silent";
  signature = clip(signature, limits::signature_bytes);
}

} // namespace bootfarm
