#include "models/run/injection.hpp"

#include <fmt/core.h>

namespace bootfarm {
namespace {

// A break is lost until the guest opens its serial port, so it is sent until the kernel answers.
constexpr Duration between_tries = 200ms;
constexpr Duration past_the_deadline = 250ms;

} // namespace

Injection::Injection(const Profile& profile, const std::vector<Fault>& faults)
    : profile_(&profile) {
  for (const Fault& fault : faults) {
    PendingFault& pending = pending_.emplace_back(PendingFault{fault, action_of(fault)});
    pending.result = {.fault = fault.place, .reason = std::string(pending.action.if_never_due)};
    if (pending.action.proof.empty())
      pending.result = {fault.place, true};
    if (pending.action.is_timed() && !fault.stage)
      pending.due = fault.delay.value_or(0s);
  }
}

bool Injection::is_over(Duration at) const {
  const Duration settle = profile_->console.settle.value_or(0s);
  return awaited_step_ == profile_->steps() && (settle == 0s || at > step_start_ + settle);
}

Steering Injection::apply(const Events& events) {
  for (const Event& event : events) {
    now_ = std::max(now_, event.stamp.at);
    if (const auto step = step_done(event))
      reach(*step, event.stamp.at);
    else if (const auto* evidence = std::get_if<event::Proof>(&event.what))
      prove(evidence->what, event.stamp.at);
    else if (const auto* end = std::get_if<event::End>(&event.what))
      finish(*end);
  }
  Steering steering;
  for (PendingFault& pending : pending_) {
    if (pending.due && *pending.due <= now_ && !ended_ && !is_over(now_))
      fire(pending, steering);
    if (pending.due > now_)
      steering.wake = std::min(*pending.due, steering.wake.value_or(*pending.due));
  }
  return steering;
}

void Injection::finish(const event::End& end) {
  ended_ = true;
  if (!end.before_init || awaited_step_ < profile_->steps())
    return;
  for (PendingFault& pending : pending_)
    if (!pending.result.fired && pending.action.uses_shim())
      pending.result.reason = ready_before_init;
}

void Injection::reach(size_t step, Duration at) {
  awaited_step_ = step + 1;
  step_start_ = at;
  for (PendingFault& pending : pending_)
    if (pending.action.is_timed() && pending.fault.stage == step)
      pending.due = at + pending.fault.delay.value_or(0s);
}

void Injection::fire(PendingFault& pending, Steering& steering) const {
  const FaultAction& action = pending.action;
  pending.due = action.sysrq.empty() ? std::nullopt : std::optional(now_ + between_tries);
  if (action.awaits_release)
    steering.keys += '\n';
  else
    pending.result.reason = action.if_unproven;
  steering.sysrq += action.sysrq;
  steering.noise = action.noise > 0 ? action.noise : steering.noise;
  if (action.order)
    steering.orders.push_back(*action.order);
}

void Injection::prove(std::string_view what, Duration at) {
  for (PendingFault& pending : pending_) {
    const FaultAction& action = pending.action;
    FaultResult& result = pending.result;
    if (const auto failed = fmt::format("{} failed: ", result.fault); what.starts_with(failed))
      result = {result.fault,
                false,
                {},
                "the shim could not use " + std::string(what.substr(failed.size()))};
    if (result.fired || what != action.proof)
      continue;
    pending.due.reset();
    // Memory is short from the start, whenever QEMU confirms it.
    if (action.changes.memory_bytes > 0)
      result = {result.fault, true};
    else if (is_over(at) && !action.uses_shim())
      result.reason = FaultAction::too_late;
    else
      result = {result.fault, true, at};
    // Only now is it known which stage waits for PID 1.
    if (action.awaits_release && awaited_step_ < profile_->stages.size())
      pending.due = step_start_ + profile_->stages[awaited_step_].deadline + past_the_deadline;
  }
}

std::vector<FaultResult> Injection::results() const {
  std::vector<FaultResult> all;
  all.reserve(pending_.size());
  for (const PendingFault& pending : pending_)
    all.push_back(pending.result);
  return all;
}

void discount_late_faults(const Outcome& outcome, std::vector<FaultResult>& results) {
  for (FaultResult& result : results)
    if (result.fired && outcome.verdict == Verdict::fail && result.at > outcome.time)
      result = {result.fault, false, {}, std::string(FaultAction::too_late)};
}

} // namespace bootfarm
