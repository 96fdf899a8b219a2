#include "models/run/readiness.hpp"

#include <fmt/core.h>

#include "models/text.hpp"

namespace bootfarm {
namespace {

constexpr std::string_view quoting = "; last said: ";

} // namespace

Readiness::Readiness(const Profile& profile) : profile_(&profile) {
  if (profile.checks)
    ledger_.emplace(*profile.checks, [this](std::string_view what) { return note_if_known(what); });
  if (profile.specification)
    properties_.emplace(profile);
}

Duration Readiness::allowance() const {
  if (ready_)
    return profile_->console.settle;
  if (steps_ < profile_->stages.size())
    return profile_->stages[steps_].deadline;
  return profile_->checks ? profile_->checks->deadline : Duration{};
}

std::optional<Duration> Readiness::deadline() const {
  if (decided_ || profile_->stages.empty() || !step_start_.exact)
    return std::nullopt;
  const Duration due = step_start_.at + allowance();
  const auto silence = profile_->console.longest_silence;
  return silence && !ready_ ? std::min(due, last_output_ + *silence) : due;
}

std::optional<Duration> Readiness::property_deadline() const {
  return properties_ ? properties_->checker().run_deadline() : std::nullopt;
}

std::string Readiness::take_commands() {
  return properties_ ? properties_->checker().feedback().take_commands() : "";
}

void Readiness::watch_properties(const Event& event) {
  if (!properties_)
    return;
  properties_->apply(event);
  judge_properties(now_);
  properties_->note_steering(outcome_, false);
}

void Readiness::judge_properties(const Stamp& stamp) {
  auto failure = properties_->take_failure();
  if (!failure || decided_)
    return;
  if (!suspicion_)
    outcome_.excerpt = std::move(failure->what.excerpt);
  fail(failure->what.failure_class, std::move(failure->what.signature), stamp, failure->line);
}

std::string Readiness::awaited() const {
  const auto& stages = profile_->stages;
  if (steps_ < stages.size())
    return fmt::format("stage '{}'", stages[steps_].name);
  return fmt::format("check '{}'", profile_->checks->commands.at(steps_ - stages.size()).name);
}

bool Readiness::timed_out() const {
  return outcome_.verdict == Verdict::fail && outcome_.failure_class == FailureClass::timeout &&
         outcome_.line == 0;
}

void Readiness::apply(const Event& event) {
  if (ended_)
    return;
  // These two are stamped by the parser's own pace, and say nothing of the guest's.
  if (!std::holds_alternative<event::Found>(event.what) &&
      !std::holds_alternative<event::Keys>(event.what))
    let_time_pass(event.stamp);
  std::visit([&](const auto& what) { on(what, event); }, event.what);
}

void Readiness::let_time_pass(const Stamp& stamp) {
  now_ = {std::max(now_.at, stamp.at), stamp.lag, stamp.exact};
  if (!decided_)
    outcome_.host_lag = std::max(outcome_.host_lag, stamp.lag);
  // A step of unknown time may have come as late as the next known one.
  if (!step_start_.exact && stamp.exact)
    step_start_ = now_;
  // Whichever deadline comes first is the cause.
  for (auto own = property_deadline();
       own && *own < std::min(stamp.earliest(), deadline().value_or(Duration::max()));
       own = property_deadline()) {
    properties_->checker().let_run_time_pass(*own + 1ns);
    judge_properties({*own});
  }
  const auto due = deadline();
  if (!due || stamp.earliest() <= *due)
    return;
  if (ready_)
    finish_ready();
  else
    fail(FailureClass::timeout, "no " + awaited(), {*due}, 0);
}

void Readiness::on(const event::FirstMarker& /*marker*/, const Event& /*event*/) {
  first_marker_ = now_.at;
}

void Readiness::on(const event::StageReached& reached, const Event& event) {
  watch_properties(event);
  if (timed_out() && reached.stage == steps_)
    outcome_.late_by = now_.at - outcome_.time;
  if (decided_)
    return;
  outcome_.stage_times.push_back(now_.at);
  advance();
}

void Readiness::on(const event::ShellCheckEnded& ended, const Event& event) {
  if (timed_out() && profile_->stages.size() + ended.check == steps_)
    outcome_.late_by = now_.at - outcome_.time;
  if (decided_)
    return;
  if (auto failure = ledger_->add(ended)) {
    outcome_.excerpt = ended.excerpt;
    fail(FailureClass::check_failed, std::move(*failure), now_, event.line);
  } else {
    advance();
  }
}

void Readiness::advance() {
  step_start_ = now_;
  if (++steps_ < profile_->stages.size() + profile_->shell_checks())
    return;
  ready_ = now_;
  if (profile_->console.settle == Duration{})
    finish_ready();
}

void Readiness::finish_ready() {
  const Stamp stamp = ready_.value_or(now_);
  if (auto problem = ledger_ ? ledger_->close() : std::nullopt)
    return fail(FailureClass::check_failed, std::move(*problem), stamp, 0);
  if (properties_) {
    properties_->checker().finish(now_.at > Duration{});
    properties_finished_ = true;
    judge_properties(stamp);
    if (auto reason = properties_->why_unjudged(); reason && !decided_)
      fail(FailureClass::parser_error, std::move(*reason), stamp, 0);
  }
  if (!decided_)
    decide(Verdict::pass, stamp);
}

void Readiness::on(const event::Failure& failure, const Event& event) {
  const bool survivable = failure.failure_class == FailureClass::forbidden_message;
  if (decided_ || (survivable && note_if_known(failure.signature)))
    return;
  if (!suspicion_)
    outcome_.excerpt = failure.excerpt;
  fail(failure.failure_class, failure.signature, now_, event.line);
}

void Readiness::on(const event::Found& found, const Event& /*event*/) {
  const Finding& finding = found.finding;
  auto& kept = outcome_.findings;
  const auto same = [&](const Finding& other) { return other.signature == finding.signature; };
  if (kept.size() < limits::findings_per_run && std::none_of(kept.begin(), kept.end(), same))
    kept.push_back(finding);
}

void Readiness::on(const event::Tap& tap, const Event& event) {
  if (decided_ || !ledger_)
    return;
  if (auto failure = ledger_->add(tap))
    fail(FailureClass::check_failed, std::move(*failure), now_, event.line);
  else if (!ledger_->suspected())
    suspicion_.reset();
  else if (!suspicion_)
    suspicion_ = {now_, event.line, outcome_.stage_times.size()};
}

void Readiness::on(const event::End& end, const Event& /*event*/) {
  ended_ = true;
  outcome_.had_output = end.had_output;
  outcome_.kernel_version = end.kernel_version;
  if (!decided_ && end.kind != StreamItem::Kind::exit) {
    const bool cut = end.kind == StreamItem::Kind::cut;
    outcome_.signature = cut ? "the stream was cut before a verdict" : end.detail;
    decide(Verdict::error, now_);
  } else if (!decided_ && (ready_ || profile_->stages.empty())) {
    finish_ready();
  } else if (!decided_) {
    fail(FailureClass::missing_marker, "the console ended before " + awaited(), now_, 0);
  }
  if (timed_out())
    sign_timeout(end);
  if (properties_)
    properties_->note_steering(outcome_, true);
  if (outcome_.verdict != Verdict::fail)
    return;
  if (outcome_.excerpt.empty())
    outcome_.excerpt = end.excerpt;
  outcome_.ended_by_known = note_if_known(outcome_.signature);
}

bool Readiness::note_if_known(std::string_view signature) {
  const auto& bugs = profile_->gate.known;
  // A hang is not the bug that the guest happened to speak of last.
  const size_t quote = std::min(signature.find(quoting), signature.size()) + quoting.size() - 1;
  const auto bug = std::find_if(bugs.begin(), bugs.end(), [&](const KnownBug& candidate) {
    return signature.find(candidate.signature) < quote;
  });
  if (bug == bugs.end())
    return false;
  const auto index = static_cast<size_t>(bug - bugs.begin());
  if (std::find(outcome_.known.begin(), outcome_.known.end(), index) == outcome_.known.end())
    outcome_.known.push_back(index);
  return true;
}

void Readiness::sign_timeout(const event::End& end) {
  std::string& signature = outcome_.signature;
  if (outcome_.late_by)
    signature = awaited() + " came late";
  else if (!end.awaited_unit.empty())
    signature += "; systemd waits for " + end.awaited_unit;
  else if (!end.blocked_in.empty())
    signature += "; blocked in " + end.blocked_in;
  else if (!end.last_words.empty())
    signature.append(quoting).append(end.last_words);
  else
    signature += "; the console stayed silent";
  signature = clip(signature, limits::signature_bytes);
}

void Readiness::fail(FailureClass failure_class, std::string signature, const Stamp& stamp,
                     uint64_t line) {
  Stamp when = stamp;
  // A subtest failed earlier, and nothing has excused it.
  if (suspicion_) {
    if (failure_class != FailureClass::check_failed)
      signature = ledger_->suspected().value_or(signature);
    failure_class = FailureClass::check_failed;
    when = suspicion_->stamp;
    line = suspicion_->line;
    outcome_.stage_times.resize(suspicion_->stages);
  }
  outcome_.failure_class = failure_class;
  outcome_.signature = clip(signature, limits::signature_bytes);
  outcome_.line = line;
  decide(Verdict::fail, when);
}

void Readiness::decide(Verdict verdict, const Stamp& stamp) {
  decided_ = true;
  outcome_.verdict = verdict;
  outcome_.time = stamp.at;
  outcome_.time_exact = stamp.exact;
  if (properties_)
    outcome_.properties = properties_->results(properties_finished_);
  if (first_marker_ && *first_marker_ <= stamp.at)
    outcome_.observed = stamp.at - *first_marker_;
}

} // namespace bootfarm
