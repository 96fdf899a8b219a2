#include "models/run/readiness.hpp"

#include <fmt/core.h>

#include "models/text.hpp"

namespace bootfarm {
namespace {

constexpr std::string_view quoting = "; last said: ";
// Without a `settle`, a run listens until the console has been silent this long, up to a limit.
constexpr Duration quiet_after_ready = 250ms;
constexpr Duration longest_listening = 1s;
// A guest fails at once when its disk does, and the host's word of that may be read a little later.
constexpr Duration host_fault_reach = 1s;

bool may_be_leftover(const Event& event) {
  const auto* failure = std::get_if<event::Failure>(&event.what);
  const auto* reset = std::get_if<event::Reset>(&event.what);
  return (failure != nullptr && failure->may_be_leftover) ||
         (reset != nullptr && reset->may_be_leftover);
}

template <class... Kinds>
bool holds(const Event& event) {
  return (std::holds_alternative<Kinds>(event.what) || ...);
}

} // namespace

Readiness::Readiness(const Profile& profile)
    : profile_(&profile),
      ledger_(profile.checks, [this](std::string_view what) { return note_if_known(what); }) {
  if (profile.specification)
    properties_.emplace(profile);
}

Duration Readiness::allowance() const {
  if (ready_)
    return profile_->console.settle.value_or(longest_listening);
  if (awaited_step_ >= profile_->stages.size())
    return profile_->checks ? profile_->checks->deadline : Duration{};
  Duration longest{};
  for (size_t stage = awaited_step_; stage <= profile_->last_awaited(awaited_step_); ++stage)
    longest = std::max(longest, profile_->stages[stage].deadline);
  return longest;
}

std::optional<Duration> Readiness::deadline() const {
  if (decided_ || profile_->stages.empty() || !step_start_.exact)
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
  if (awaited_step_ < stages.size())
    return fmt::format("stage '{}'", stages[profile_->last_awaited(awaited_step_)].name);
  return fmt::format("check '{}'",
                     profile_->checks->commands.at(awaited_step_ - stages.size()).name);
}

bool Readiness::timed_out() const {
  return outcome_.verdict == Verdict::fail && outcome_.failure_class == FailureClass::timeout &&
         outcome_.line == 0;
}

void Readiness::apply(const Event& event) {
  if (ended_)
    return;
  // These are stamped by the parser's own pace or the farm's, and say nothing of the guest's.
  if (!holds<event::Found, event::Keys, event::SecretTyped, event::Held>(event))
    let_time_pass(event.stamp);
  if (may_be_leftover(event) && !decided_ && doubted_.size() < limits::findings_per_run)
    return doubted_.push_back(event);
  if (holds<event::StageReached, event::Failure, event::Reset, event::End>(event))
    judge_doubted();
  dispatch(event);
}

void Readiness::dispatch(const Event& event) {
  std::visit([&](const auto& what) { on(what, event); }, event.what);
}

void Readiness::judge_doubted() {
  const Stamp now = now_;
  for (const Event& event : std::exchange(doubted_, {})) {
    now_ = event.stamp;
    dispatch(event);
  }
  now_ = now;
}

void Readiness::on(const event::Leftover& leftover, const Event& /*event*/) {
  // A report stands unless its boot went on to shut down, since it may be this one's first try.
  std::erase_if(doubted_, [&](const Event& event) {
    const auto* failure = std::get_if<event::Failure>(&event.what);
    return leftover.is_orderly ||
           (failure != nullptr && failure->failure_class == FailureClass::missing_marker);
  });
  judge_doubted();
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
  if (ready_)
    finish_ready();
  else if (!decided_)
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
      reached.stage <= profile_->last_awaited(awaited_step_)) {
    outcome_.late_by = now_.at - outcome_.time;
    late_stage_ = reached.stage;
  }
  if (decided_ || is_unproven())
    return;
  for (size_t skipped = awaited_step_; skipped < reached.stage; ++skipped) {
    outcome_.skipped_stages.push_back(skipped);
    outcome_.stage_times.push_back(last_stage_.at);
  }
  last_stage_ = {now_.at, now_.lag, now_.exact && !is_clock_set_};
  if (!last_stage_.exact)
    outcome_.untimed_stages.push_back(reached.stage);
  outcome_.stage_times.push_back(now_.at);
  advance(reached.stage);
}

void Readiness::on(const event::ShellCheckEnded& ended, const Event& event) {
  if (timed_out() && ended.step == awaited_step_)
    outcome_.late_by = now_.at - outcome_.time;
  if (decided_)
    return;
  if (auto failure = ledger_.add(ended)) {
    outcome_.excerpt = ended.excerpt;
    fail(FailureClass::check_failed, std::move(*failure), now_, event.line);
  } else if (!is_unproven()) {
    advance(ended.step);
  }
}

/// Gives up on a step that came in time only if the farm's own hold-up is to blame.
bool Readiness::is_unproven() {
  if (!step_start_.exact || now_.at <= step_start_.earliest() + allowance())
    return false;
  give_up(ErrorCause::unwatched, "the farm was held up past the deadline of " + awaited(),
          {std::max(now_.at - std::max(now_.lag, held_), step_start_.earliest())});
  return true;
}

void Readiness::advance(size_t step) {
  step_start_ = now_;
  held_ = {};
  awaited_step_ = step + 1;
  if (awaited_step_ < profile_->steps())
    return;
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
  if (!decided_ && ready_ && profile_->console.settles() && !may_power_off_)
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

void Readiness::on(const event::Reset& reset, const Event& event) {
  known_report_.reset();
  // Once the listening is over, a reset ends a boot that has passed.
  if (!decided_ || (!profile_->console.settle && now_.at <= step_start_.at + longest_listening))
    on(event::Failure{FailureClass::reboot, reset.how, reset.excerpt}, event);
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
  if (auto failure = can_fail() ? ledger_.add(result) : std::nullopt)
    fail(FailureClass::check_failed, std::move(*failure), now_, event.line);
}

void Readiness::on(const event::End& end, const Event& /*event*/) {
  ended_ = true;
  outcome_.services_unchecked = end.services_unchecked;
  outcome_.had_output = end.had_output;
  outcome_.kernel_version = end.kernel_version;
  judge_end(end);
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
  outcome_.ended_by_known = note_if_known(outcome_.signature);
}

void Readiness::judge_end(const event::End& end) {
  using enum StreamItem::Kind;
  if (end.kind == stand_fault)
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
  else if (!ready_ && !profile_->stages.empty())
    fail(FailureClass::missing_marker,
         "the console ended before " + awaited() + (is_clean ? "" : "; " + cause) +
             (end.refusal.empty() ? "" : "; " + end.refusal),
         now_, 0);
  else if (has_crashed || (is_settling && !is_clean))
    fail(FailureClass::forbidden_message, cause, now_, 0);
  else if (is_settling && end.is_machine && !may_power_off_)
    fail(FailureClass::power_off, "the machine powered off", now_, 0);
  else if (auto problem = ledger_.close())
    fail(FailureClass::check_failed, std::move(*problem), now_, 0);
  else if (!decided_)
    finish_ready();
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
  outcome_.time = stamp.at;
  outcome_.time_exact = stamp.exact;
  if (properties_)
    properties_->note_results(outcome_);
  if (first_marker_ && *first_marker_ <= stamp.at)
    outcome_.observed = stamp.at - *first_marker_;
}

} // namespace bootfarm
