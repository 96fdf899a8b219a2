#include "models/run/watch.hpp"

#include <utility>

#include "models/run/wrap_up_order.hpp"

namespace bootfarm {
namespace {

// A kernel prints its trace in one go, so this much silence means that it is done, even on a
// loaded host.
constexpr Duration drained_after = 250ms;
// A guest in a crash loop never falls silent.
constexpr Duration longest_drain = 3s;
// Let every message through, then show the blocked tasks and each CPU's stack.
constexpr std::string_view probe_keys = "8wl";
constexpr Duration longest_grace = 10s;

} // namespace

Duration longest_run(const Profile& profile) {
  // The second is for SysRq and for the child's end.
  Duration total = profile.console.settle.value_or(1s) +
                   profile.console.grace.value_or(longest_grace) + longest_drain + 1s;
  const auto add = [&](Duration wait) { total = std::min(total + wait, limits::longest_duration); };
  for (const Stage& stage : profile.stages)
    add(stage.deadline);
  for (size_t check = profile.stages.size(); check < profile.steps(); ++check)
    add(profile.check_deadline());
  const Duration boot = total;
  for (unsigned boots = 1; boots < profile.cycle.boots; ++boots)
    add(boot + profile.cycle.deadline);
  for (size_t file = 0; file < profile.collect.commands.size(); ++file)
    add(profile.check_deadline());
  Duration stand{};
  for (const Board& board : profile.target.boards)
    stand = std::max(stand, board.off_time + 3 * board.hook_deadline +
                                (board.flash.empty() ? 0s : board.flash_deadline));
  add(stand);
  if (profile.console.services && profile.shell_checks() > 0 && !profile.asks_for_daemon_reports())
    add(limits::services_answer);
  if (profile.target.clock != RunClock::host)
    add(limits::guest_watchdog);
  return total;
}

Steering Watch::apply(const Parsed& parsed) {
  Steering steering;
  for (const Event& event : parsed.events) {
    readiness_.apply(event);
    if (const auto* tick = std::get_if<event::Tick>(&event.what)) {
      now_ = std::max(now_, event.stamp.earliest());
      last_output_ = tick->last_output;
    }
    // In a flood of reports the parser is always holding one back, and so sends no tick.
    if (std::holds_alternative<event::Failure>(event.what) ||
        std::holds_alternative<event::Reset>(event.what)) {
      now_ = std::max(now_, event.stamp.earliest());
      last_output_ = std::max(last_output_, event.stamp.at);
    }
    take(event, steering);
    if (steps_done_ >= profile_->stages.size() && !std::exchange(is_timed_, true))
      steering.reached_last_stage = true;
  }
  steering.keys += readiness_.take_commands();
  move_on(steering);
  steering.stop = phase_ == Phase::over;
  steering.only_listens = readiness_.only_listens() && !profile_->collect.is_always;
  auto end = phase_end();
  if (const auto own = readiness_.property_deadline(); own && own < end.value_or(Duration::max()))
    end = own;
  steering.wake = parsed.wake;
  // If the stream is past the end already, the parser is holding back, and only its tick helps.
  if (end && (!parsed.wake || (*end < *parsed.wake && *end >= parsed.now)))
    steering.wake = *end + 1ns;
  return steering;
}

/// Passes on what the parser asks for.
void Watch::take(const Event& event, Steering& steering) {
  const Cycle::By by = profile_->cycle.by;
  const bool is_wanted = !readiness_.decided() || phase_ == Phase::grace || may_wrap_up();
  if (const auto step = step_done(event))
    steps_done_ = *step + 1;
  else if (const auto* typed = std::get_if<event::SecretTyped>(&event.what))
    steering.secrets.push_back(typed->secret);
  else if (const auto* keys = std::get_if<event::Keys>(&event.what))
    steering.keys += is_wanted && !holds_keys_ ? keys->bytes : "";
  else if (const auto* due = std::get_if<event::ProbeDue>(&event.what))
    steering.probe = due->probe;
  else if (is_any<event::RestartDue>(event) && readiness_.decided())
    holds_keys_ = phase_ != Phase::wrapping_up;
  else if (is_any<event::RestartDue>(event) && by != Cycle::By::send)
    steering.orders.push_back(by == Cycle::By::power ? Order::power_cycle : Order::restart);
  else if (is_any<event::WrappedUp>(event))
    phase_ = Phase::over;
}

bool Watch::has_checks_left() const {
  return steps_done_ >= profile_->stages.size() && steps_done_ < profile_->steps();
}

/// Whether there is work for the guest's shell after the verdict, and the guest may still do it.
bool Watch::may_wrap_up() const {
  using enum FailureClass;
  const Outcome& outcome = readiness_.outcome();
  const Collect& collect = profile_->collect;
  if (outcome.verdict != Verdict::fail)
    return outcome.verdict == Verdict::pass && collect.is_always;
  const auto is_fatal = [](FailureClass kind) {
    return kind == panic || kind == reboot || kind == parser_error || kind == power_off;
  };
  return !is_fatal(outcome.failure_class) &&
         std::ranges::none_of(outcome.later_classes, is_fatal) &&
         (has_checks_left() || !collect.commands.empty());
}

void Watch::end_run(Steering& steering) {
  phase_ = may_wrap_up() ? Phase::wrapping_up : Phase::over;
  if (phase_ == Phase::over)
    return;
  const Outcome& outcome = readiness_.outcome();
  WrapUpOrder order{outcome.verdict == Verdict::fail &&
                    outcome.failure_class == FailureClass::timeout && !outcome.late_by};
  for (const ShellCheck& file : profile_->collect.commands)
    order.files.push_back(file.name);
  steering.wrap_up = order.text();
  holds_keys_ = false;
}

std::optional<Duration> Watch::phase_end() const {
  switch (phase_) {
    case Phase::judging:
      return readiness_.quiet_at() ? std::min(readiness_.quiet_at(), readiness_.deadline())
                                   : readiness_.deadline();
    case Phase::steering:
      return phase_start_ + profile_->console.grace.value_or(longest_grace);
    case Phase::grace:
      return phase_start_ + profile_->console.grace.value_or(std::clamp<Duration>(
                                readiness_.allowance() / 2, 1s, longest_grace));
    case Phase::draining:
      return std::min(std::max(phase_start_, last_output_) + drained_after,
                      phase_start_ + longest_drain);
    // The parser keeps the deadlines of a wrap-up.
    case Phase::wrapping_up:
    case Phase::over:
      break;
  }
  return std::nullopt;
}

void Watch::drain(Duration from) {
  phase_ = Phase::draining;
  phase_start_ = from;
}

void Watch::move_on(Steering& steering) {
  const Outcome& outcome = readiness_.outcome();
  if (phase_ == Phase::judging && readiness_.decided()) {
    drain(now_);
    if (outcome.verdict != Verdict::fail || outcome.failure_class == FailureClass::parser_error)
      end_run(steering);
    else if (outcome.failure_class == FailureClass::timeout)
      phase_ = Phase::grace;
    else if (outcome.failure_class == FailureClass::property_violation && profile_->specification)
      phase_ = Phase::steering;
    steering.missed_deadline = phase_ == Phase::grace;
    if (phase_ == Phase::grace && profile_->target.can.locate_cpus)
      steering.orders.push_back(Order::locate_cpus);
  }
  if (phase_ == Phase::steering && (!readiness_.is_steering() || now_ >= phase_end()))
    end_run(steering);
  if (phase_ == Phase::grace && (outcome.late_by || now_ >= phase_end())) {
    const bool asks_kernel = profile_->console.sysrq && profile_->target.can.send_sysrq;
    if (!outcome.late_by && (profile_->target.can.locate_cpus || asks_kernel)) {
      steering.sysrq = asks_kernel ? probe_keys : "";
      drain(now_ + drained_after);
    } else {
      end_run(steering);
    }
  }
  if (phase_ == Phase::draining && now_ >= phase_end())
    end_run(steering);
  if (phase_ == Phase::wrapping_up && !may_wrap_up())
    phase_ = Phase::over;
}

} // namespace bootfarm
