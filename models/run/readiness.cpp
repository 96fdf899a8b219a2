#include "models/run/readiness.hpp"

#include <fmt/core.h>

#include "models/text.hpp"

namespace bootfarm {
namespace {

// A probe keeps its own deadline, and this is for a host that is slow to start it.
constexpr Duration probe_margin = 30s;

bool may_be_leftover(const Event& event) {
  const auto* failure = std::get_if<event::Failure>(&event.what);
  const auto* reset = std::get_if<event::Reset>(&event.what);
  return (failure != nullptr && failure->may_be_leftover) ||
         (reset != nullptr && reset->may_be_leftover);
}

} // namespace

Readiness::Readiness(const Profile& profile)
    : profile_(&profile),
      ledger_(profile.checks, [this](std::string_view what) { return note_if_known(what); }) {
  if (profile.specification)
    properties_.emplace(profile);
  awaited_step_ = profile.step_from(0, is_again_);
  outcome_.checks.resize(check_names_.size());
  outcome_.measures.resize(profile.measures.size());
}

Duration Readiness::allowance() const {
  if (ready_)
    return profile_->console.settle.value_or(longest_listening);
  if (awaits_restart_)
    return profile_->console.settle.value_or(longest_listening) + profile_->cycle.deadline;
  if (awaited_step_ >= profile_->stages.size())
    return profile_->check_deadline() + (awaits_probe() ? probe_margin : 0s);
  Duration longest{};
  for (size_t stage = awaited_step_; stage <= profile_->last_awaited(awaited_step_, is_again_);
       ++stage)
    longest = std::max(longest, profile_->stages[stage].deadline);
  return longest;
}

bool Readiness::awaits_probe() const {
  return !awaits_restart_ && awaited_step_ < profile_->steps() &&
         awaited_step_ >= profile_->steps() - profile_->probes();
}

std::optional<Duration> Readiness::deadline() const {
  // A probe takes the host's time, in which a guest's own may race ahead.
  if (decided_ || profile_->stages.empty() || !step_start_.exact ||
      (awaits_probe() && profile_->target.clock != RunClock::host))
    return std::nullopt;
  const Duration answer = ready_ && is_asking_ ? limits::services_answer : 0s;
  const Duration due = step_start_.at + std::max(allowance(), answer) + held_;
  const auto silence = profile_->console.longest_silence;
  return silence && !ready_ ? std::min(due, last_output_ + *silence) : due;
}

std::optional<Duration> Readiness::quiet_at() const {
  if (!only_listens() || !step_start_.exact)
    return std::nullopt;
  return std::max(last_output_, step_start_.at) + quiet_after_ready;
}

void Readiness::on(const event::Tick& tick, const Event& event) {
  last_output_ = tick.last_output;
  if (const auto quiet = quiet_at(); quiet && event.stamp.earliest() > *quiet)
    finish_ready();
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
  if (!failure || !can_fail())
    return;
  if (!suspicion_)
    outcome_.excerpt = std::move(failure->what.excerpt);
  fail(failure->what.failure_class, std::move(failure->what.signature), stamp, failure->line);
}

std::string Readiness::awaited() const {
  const auto& stages = profile_->stages;
  if (awaits_restart_)
    return "reset";
  if (awaited_step_ < stages.size())
    return fmt::format("stage '{}'", stages[profile_->last_awaited(awaited_step_, is_again_)].name);
  return fmt::format("check '{}'", profile_->step_name(awaited_step_ - stages.size()));
}

bool Readiness::timed_out() const {
  return outcome_.verdict == Verdict::fail && outcome_.failure_class == FailureClass::timeout &&
         outcome_.line == 0;
}

void Readiness::apply(const Event& event) {
  if (ended_)
    return;
  // These are stamped by the parser's own pace or the farm's, and say nothing of the guest's.
  if (!is_any<event::Found, event::Keys, event::SecretTyped, event::Held>(event))
    let_time_pass(event.stamp);
  if (may_be_leftover(event) && !decided_ && doubted_.size() < limits::findings_per_run)
    return doubted_.push_back(event);
  if (is_any<event::StageReached, event::Failure, event::Reset, event::End>(event))
    judge_doubted();
  if (may_be_recovered_from(event))
    return recoverable_.size() < limits::findings_per_run ? recoverable_.push_back(event) : void();
  if (is_any<event::End>(event))
    judge_now(recoverable_);
  dispatch(event);
}

void Readiness::dispatch(const Event& event) {
  std::visit([&](const auto& what) { on(what, event); }, event.what);
}

void Readiness::judge_doubted() {
  judge_now(doubted_);
}

void Readiness::judge_now(Events& held) {
  const Stamp now = now_;
  for (const Event& event : std::exchange(held, {})) {
    now_ = event.stamp;
    dispatch(event);
  }
  now_ = now;
}

void Readiness::let_time_pass(const Stamp& stamp) {
  now_ = {std::max(now_.at, stamp.at), stamp.lag, stamp.exact};
  if (!decided_ && !ready_)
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
  judge_doubted();
  judge_now(recoverable_);
  if (decided_)
    return;
  if (ready_)
    return finish_ready();
  if (!awaits_restart_ && awaited_step_ >= profile_->stages.size())
    note_check(profile_->step_name(awaited_step_ - profile_->stages.size()), false);
  fail(FailureClass::timeout, "no " + awaited(), {*due}, 0);
}

void Readiness::on(const event::FirstMarker& /*marker*/, const Event& /*event*/) {
  first_marker_ = now_.at;
}

void Readiness::on(const event::StageReached& reached, const Event& event) {
  watch_properties(event);
  if (reached.is_skipped)
    return;
  if (!decided_ && step_start_.exact) {
    // Beside an optional stage, the deadline that was running may have been the other's.
    const Stage& stage = profile_->stages[reached.stage];
    if (const Duration due = step_start_.at + stage.deadline + held_; now_.earliest() > due) {
      awaited_step_ = reached.stage;
      fail(FailureClass::timeout, "no " + awaited(), {due}, 0);
    }
  }
  if (timed_out() && !outcome_.late_by && reached.stage >= awaited_step_ &&
      reached.stage <= profile_->last_awaited(awaited_step_, is_again_)) {
    outcome_.late_by = now_.at - outcome_.time;
    late_stage_ = reached.stage;
  }
  if (decided_ || is_unproven())
    return;
  skip_stages_to(reached.stage);
  last_stage_ = {now_.at, now_.lag, now_.exact && !is_clock_set_};
  if (!last_stage_.exact)
    outcome_.untimed_stages.push_back(reached.stage);
  outcome_.stage_times.push_back(now_.at);
  advance(reached.stage);
}

void Readiness::skip_stages_to(size_t stage) {
  while (outcome_.stage_times.size() < stage) {
    outcome_.skipped_stages.push_back(outcome_.stage_times.size());
    outcome_.stage_times.push_back(last_stage_.at);
  }
}

void Readiness::note_check(const std::string& name, bool has_passed) {
  const auto listed = std::ranges::find(check_names_, name);
  if (listed == check_names_.end())
    return;
  CheckResult& result = outcome_.checks.at(listed - check_names_.begin());
  result = std::max(result, has_passed ? CheckResult::passed : CheckResult::failed);
}

void Readiness::note_required(const std::string& name, bool has_passed) {
  if (profile_->checks && std::ranges::count(profile_->checks->require, name) > 0)
    note_check(name, has_passed);
}

void Readiness::on(const event::CheckEnded& ended, const Event& event) {
  if (!ended.is_skipped)
    note_check(profile_->step_name(ended.check), ended.status == 0U);
  if (timed_out() && ended.step == awaited_step_ && ended.status)
    outcome_.late_by = now_.at - outcome_.time;
  if (decided_)
    return;
  const bool is_for_measure = profile_->is_for_measure(ended.check) && ended.status;
  // While the shell is still there, so that a failure gets what [collect] asks for.
  if (is_for_measure && ended.check + 1 == profile_->shell_checks())
    if (judge_measures(false); decided_)
      return;
  if (auto failure =
          is_for_measure ? std::nullopt : ledger_.add(profile_->step_name(ended.check), ended)) {
    if (judge_now(recoverable_); decided_)
      return;
    outcome_.excerpt = ended.excerpt;
    fail(FailureClass::check_failed, std::move(*failure), now_, event.line);
  } else if (!is_unproven()) {
    advance(ended.step);
  }
}

/// Gives up on a step that came in time only if the farm's own hold-up is to blame.
bool Readiness::is_unproven() {
  if (!step_start_.exact || awaits_probe() || now_.at <= step_start_.earliest() + allowance())
    return false;
  give_up(ErrorCause::unwatched, "the farm was held up past the deadline of " + awaited(),
          {std::max(now_.at - std::max(now_.lag, held_), step_start_.earliest())});
  return true;
}

void Readiness::advance(size_t step) {
  step_start_ = now_;
  held_ = {};
  awaited_step_ = profile_->step_from(step + 1, is_again_);
  skip_stages_to(std::min(awaited_step_, profile_->stages.size()));
  if (awaited_step_ < profile_->steps())
    return;
  if (judge_now(recoverable_); decided_)
    return;
  if (restarts_ + 1 < profile_->cycle.boots) {
    awaits_restart_ = true;
    return;
  }
  ready_ = now_;
  owes_checks_ = profile_->console.settle || ledger_.close();
  if (!profile_->console.settle)
    finish_properties();
  else if (!profile_->console.settles() && !is_asking_)
    finish_ready();
}

void Readiness::finish_properties() {
  if (!properties_)
    return;
  const Stamp stamp = ready_.value_or(now_);
  properties_->finish(now_.at > Duration{});
  judge_properties(stamp);
  if (auto reason = properties_->why_unjudged(); reason && !decided_)
    fail(FailureClass::parser_error, std::move(*reason), stamp, 0);
}

void Readiness::stop_listening() {
  if (std::exchange(is_asking_, false))
    let_time_pass(now_);
  if (only_listens())
    finish_ready();
}

void Readiness::finish_ready() {
  is_asking_ = false;
  const Stamp stamp = ready_.value_or(now_);
  // Tests that began after ready may be cut short by the farm, which is no fault of theirs.
  if (auto problem = owes_checks_ || !ready_ ? ledger_.close() : ledger_.suspected())
    return fail(FailureClass::check_failed, std::move(*problem), stamp, 0);
  if (!only_listens())
    finish_properties();
  if (decided_)
    return;
  decide(Verdict::pass, stamp);
  if (first_boot_) {
    outcome_.stage_times = first_boot_->outcome.stage_times;
    outcome_.skipped_stages = first_boot_->outcome.skipped_stages;
    outcome_.untimed_stages = first_boot_->outcome.untimed_stages;
    outcome_.observed = first_boot_->outcome.observed;
    last_stage_ = first_boot_->last_stage;
  }
  if (ready_) {
    outcome_.time = last_stage_.at;
    outcome_.time_exact = last_stage_.exact;
  }
}

void Readiness::on(const event::SecretTyped& typed, const Event& /*event*/) {
  if (std::ranges::count(outcome_.secrets, typed.secret) == 0)
    outcome_.secrets.push_back(typed.secret);
}

void Readiness::on(const event::PowerDown& down, const Event& event) {
  may_power_off_ = down.is_allowed;
  if (!decided_ && (ready_ || awaits_restart_) && profile_->console.settles() && !may_power_off_)
    fail(FailureClass::power_off, down.line, now_, event.line);
}

void Readiness::on(const event::Failure& failure, const Event& event) {
  const bool is_report = failure.failure_class == FailureClass::forbidden_message;
  const auto cause = std::exchange(known_report_, std::nullopt);
  if (is_report && find_known(failure.signature)) {
    note_if_known(failure.signature);
    known_report_ = failure;
    return;
  }
  const bool is_known_end = cause && failure.follows_report;
  if (!can_fail())
    return is_known_end ? void() : note_later_failure(failure, event);
  const event::Failure& told = is_known_end ? *cause : failure;
  if (!suspicion_)
    outcome_.excerpt = told.excerpt;
  fail(failure.failure_class, told.signature, now_, event.line);
}

void Readiness::note_later_failure(const event::Failure& failure, const Event& event) {
  const FailureClass kind = failure.failure_class;
  if ((kind != FailureClass::panic && kind != FailureClass::forbidden_message) ||
      note_if_known(failure.signature))
    return;
  // Neither a known bug nor a hold-up of the farm may hide a new failure.
  if (outcome_.verdict == Verdict::error || find_known(outcome_.signature)) {
    note_if_known(outcome_.signature);
    suspicion_.reset();
    outcome_.excerpt = failure.excerpt;
    fail(kind, failure.signature, now_, event.line);
  } else if (kind != outcome_.failure_class &&
             std::ranges::count(outcome_.later_classes, kind) == 0) {
    outcome_.later_classes.push_back(kind);
  }
}

void Readiness::on(const event::Found& found, const Event& /*event*/) {
  const Finding& finding = found.finding;
  auto& kept = outcome_.findings;
  const auto same = [&](const Finding& other) { return other.signature == finding.signature; };
  // Past the limit the first of each kind is still kept, so that chatter hides no panic.
  if (std::ranges::none_of(kept, same) &&
      (kept.size() < limits::findings_per_run ||
       std::ranges::count(kept, finding.kind, &Finding::kind) == 0))
    kept.push_back(finding);
}

void Readiness::on(const event::Tap& tap, const Event& event) {
  using enum event::Tap::Kind;
  if ((tap.kind == ok || tap.kind == not_ok) && tap.directive == event::Tap::Directive::none)
    note_required(tap.name, tap.kind == ok);
  if (!can_fail())
    return;
  if (auto failure = ledger_.add(tap))
    fail(FailureClass::check_failed, std::move(*failure), now_, event.line);
  else if (!ledger_.suspected())
    suspicion_.reset();
  else if (!suspicion_)
    suspicion_ = {now_, event.line, outcome_.stage_times.size()};
}

void Readiness::on(const event::TestResult& result, const Event& event) {
  using enum event::TestResult::Kind;
  if (result.kind == passed || result.kind == failed)
    note_required(result.name, result.kind == passed);
  if (auto failure = can_fail() ? ledger_.add(result) : std::nullopt)
    fail(FailureClass::check_failed, std::move(*failure), now_, event.line);
}

std::optional<size_t> Readiness::find_known(std::string_view signature) const {
  const auto& bugs = profile_->gate.known;
  // A hang is not the bug that the guest happened to speak of last.
  const size_t quote = std::min(signature.find(quoting), signature.size()) + quoting.size() - 1;
  const auto bug = std::find_if(bugs.begin(), bugs.end(), [&](const KnownBug& candidate) {
    return signature.find(candidate.signature) < quote;
  });
  return bug == bugs.end() ? std::nullopt : std::optional<size_t>(bug - bugs.begin());
}

bool Readiness::note_if_known(std::string_view signature) {
  const auto bug = find_known(signature);
  if (bug && std::ranges::count(outcome_.known, *bug) == 0)
    outcome_.known.push_back(*bug);
  return bug.has_value();
}

void Readiness::fail(FailureClass failure_class, std::string signature, const Stamp& stamp,
                     uint64_t line) {
  Stamp when = stamp;
  // A subtest failed earlier, and nothing has excused it.
  if (suspicion_) {
    if (failure_class != FailureClass::check_failed)
      signature = ledger_.suspected().value_or(signature);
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

void Readiness::give_up(ErrorCause cause, std::string why, const Stamp& stamp) {
  outcome_.error_cause = cause;
  outcome_.signature = std::move(why);
  decide(Verdict::error, stamp);
}

void Readiness::decide(Verdict verdict, const Stamp& stamp) {
  decided_ = true;
  outcome_.verdict = verdict;
  outcome_.boot = outcome_.boot_lines.size() + 1;
  outcome_.time = stamp.at;
  outcome_.time_exact = stamp.exact;
  if (properties_)
    properties_->note_results(outcome_);
  if (first_marker_ && *first_marker_ <= stamp.at)
    outcome_.observed = stamp.at - *first_marker_;
}

} // namespace bootfarm
