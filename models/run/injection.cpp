#include "models/run/injection.hpp"

#include <fmt/core.h>

namespace bootfarm {
namespace {

using enum FaultKind;

// A break is lost until the guest opens its serial port, so it is sent until the kernel answers.
constexpr Duration between_tries = 200ms;
constexpr Duration past_the_deadline = 250ms;
constexpr std::string_view too_late = "the run had its verdict first";

bool is_timed(const Fault& fault) {
  return fault.kind == reset || fault.kind == freeze || fault.kind == noise ||
         (fault.kind == panic && !uses_shim(fault));
}

std::string proof_of(const Fault& fault, size_t index) {
  if (uses_shim(fault))
    return fmt::format("{} fired", index);
  if (fault.kind == low_memory)
    return fmt::format("{}{}", proof::memory, fault.memory_bytes);
  const std::map<FaultKind, std::string_view> plain{
      {marker_removal, proof::withheld}, {panic, proof::crash}, {reset, proof::reset},
      {freeze, proof::frozen},           {noise, proof::noise}, {disk_error, proof::io_error}};
  return std::string(plain.at(fault.kind));
}

std::string_view reason_before_firing(const Fault& fault) {
  if (uses_shim(fault))
    return "the boot did not get to the shim, which stands in for init";
  if (fault.kind == marker_removal)
    return "the marker never came";
  return fault.kind == disk_error ? "the guest read no bad sector"
                                  : "the run ended before the fault was due";
}

} // namespace

bool uses_shim(const Fault& fault) {
  return fault.kind == pid1_delay || fault.kind == proc_mount_failure ||
         fault.kind == check_failure || (fault.kind == panic && !fault.stage && !fault.delay);
}

Injection::Injection(const Profile& profile, unsigned drawn) : profile_(&profile) {
  for (size_t i = 0; i < profile.faults.size(); ++i) {
    if ((drawn >> i & 1U) == 0)
      continue;
    const Fault& fault = profile.faults[i];
    PendingFault& pending = pending_.emplace_back(
        PendingFault{&fault, {.fault = i, .reason = std::string(reason_before_firing(fault))}});
    if ((is_timed(fault) && !fault.stage) || fault.kind == low_memory)
      pending.due = fault.delay.value_or(0s);
  }
}

bool Injection::is_over(Duration at) const {
  const Duration settle = profile_->console.settle.value_or(0s);
  return steps_ == profile_->stages.size() + profile_->shell_checks() &&
         (settle == 0s || at > step_start_ + settle);
}

Steering Injection::apply(const Events& events) {
  for (const Event& event : events) {
    now_ = std::max(now_, event.stamp.at);
    if (const auto* reached = std::get_if<event::StageReached>(&event.what))
      reach(reached->stage, event.stamp.at);
    else if (const auto* check = std::get_if<event::ShellCheckEnded>(&event.what))
      reach(profile_->stages.size() + check->check, event.stamp.at);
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
  if (!end.before_init || steps_ < profile_->stages.size() + profile_->shell_checks())
    return;
  for (PendingFault& pending : pending_)
    if (!pending.result.fired && uses_shim(*pending.fault))
      pending.result.reason = ready_before_init;
}

void Injection::reach(size_t stage, Duration at) {
  steps_ = stage + 1;
  step_start_ = at;
  for (PendingFault& pending : pending_)
    if (is_timed(*pending.fault) && pending.fault->stage == stage)
      pending.due = at + pending.fault->delay.value_or(0s);
}

void Injection::fire(PendingFault& pending, Steering& steering) const {
  const Fault& fault = *pending.fault;
  pending.due.reset();
  if (fault.kind == pid1_delay) {
    steering.keys += '\n';
    return;
  }
  pending.result.reason = too_late;
  if (fault.kind == panic) {
    steering.sysrq += 'c';
    pending.due = now_ + between_tries;
    pending.result.reason =
        "the kernel did not answer SysRq before the verdict; it needs MAGIC_SYSRQ_SERIAL";
  } else if (fault.kind == noise) {
    steering.noise = fault.rate;
    pending.result.reason = "no byte was garbled before the verdict";
  } else {
    const std::map<FaultKind, Order> orders{
        {reset, Order::reset}, {freeze, Order::freeze}, {low_memory, Order::report_memory}};
    steering.orders.push_back(orders.at(fault.kind));
  }
}

void Injection::prove(std::string_view what, Duration at) {
  for (PendingFault& pending : pending_) {
    const Fault& fault = *pending.fault;
    FaultResult& result = pending.result;
    if (const auto failed = fmt::format("{} failed: ", result.fault); what.starts_with(failed))
      result = {result.fault,
                false,
                {},
                "the shim could not use " + std::string(what.substr(failed.size()))};
    if (result.fired || what != proof_of(fault, result.fault))
      continue;
    pending.due.reset();
    // Memory is short from the start, whenever QEMU confirms it.
    if (fault.kind == low_memory)
      result = {result.fault, true};
    else if (is_over(at) && !uses_shim(fault))
      result.reason = too_late;
    else
      result = {result.fault, true, at};
    // Only now is it known which stage waits for PID 1.
    if (fault.kind == pid1_delay && !fault.delay && steps_ < profile_->stages.size())
      pending.due = step_start_ + profile_->stages[steps_].deadline + past_the_deadline;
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
      result = {result.fault, false, {}, std::string(too_late)};
}

} // namespace bootfarm
