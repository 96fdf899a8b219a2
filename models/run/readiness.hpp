#pragma once

#include <map>
#include "models/run/check_ledger.hpp"
#include "models/run/property_watch.hpp"
#include "models/text.hpp"

namespace bootfarm {

/// The readiness machine: turns one run's events into its outcome. The first cause of a failure
/// wins, and a pass stands only if nothing fails in the rest of the stream. It reads no clock.
class Readiness {
public:
  /// `profile` must outlive the machine. Without stages, only findings can fail a console.
  explicit Readiness(const Profile& profile);
  Readiness(const Readiness&) = delete;
  Readiness& operator=(const Readiness&) = delete;

  void apply(const Event& event);

  bool decided() const { return decided_; }
  /// Every stage and check is behind it, though it may still be settling.
  bool is_ready() const { return ready_.has_value(); }
  /// It is ready, and the profile asks for no `settle`.
  bool only_listens() const {
    return ready_ && !decided_ && !is_asking_ && !profile_->console.settle;
  }
  bool ended() const { return ended_; }
  /// Does without the rest of that listening, for a stream that holds no more.
  void stop_listening();

  /// The moment after which silence alone brings a verdict.
  std::optional<Duration> deadline() const;

  /// When a run that only listens will have been silent for long enough.
  std::optional<Duration> quiet_at() const;
  /// The deadline for the properties, which go on steering after the verdict.
  std::optional<Duration> property_deadline() const;
  /// Commands for the guest.
  std::string take_commands();
  /// A command awaits its answer, or the event that undoes it. Or a late job may yet end.
  bool is_steering() const {
    return properties_ &&
           (!properties_->checker().feedback().is_settled() ||
            properties_->checker().awaits_lateness()) &&
           !properties_->checker().gap();
  }

  /// The length of the deadline that is running, or that was missed.
  Duration allowance() const;

  /// Without a `settle`, a run listens until the console has been silent this long, up to a limit.
  static constexpr Duration quiet_after_ready = 250ms;
  static constexpr Duration longest_listening = 1s;

  /// Complete once the stream has ended.
  const Outcome& outcome() const { return outcome_; }

private:
  void on(const event::Tick& tick, const Event& event);
  void on(const event::Keys& /*keys*/, const Event& /*event*/) {}
  void on(const event::Proof& /*proof*/, const Event& /*event*/) {}
  void on(const event::Reset& reset, const Event& event);
  void on(const event::Held& /*held*/, const Event& event) { held_ += event.stamp.lag; }
  void on(const event::SecretTyped& typed, const Event& /*event*/);
  void on(const event::PowerDown& down, const Event& event);
  void on(const event::Traced& /*traced*/, const Event& event) { watch_properties(event); }
  void on(const event::FirstMarker& marker, const Event& event);
  void on(const event::StageReached& reached, const Event& event);
  void on(const event::Failure& failure, const Event& event);
  void on(const event::Found& found, const Event& event);
  void on(const event::Tap& tap, const Event& event);
  void on(const event::TestResult& result, const Event& event);
  void on(const event::ServicesQuestion& question, const Event& /*event*/) {
    is_asking_ = question.is_open;
  }
  void on(const event::Leftover& leftover, const Event& event);
  void on(const event::ClockSet& /*set*/, const Event& /*event*/) { is_clock_set_ = true; }
  void on(const event::CheckEnded& ended, const Event& event);
  void on(const event::ProbeDue& /*due*/, const Event& /*event*/) {}
  void on(const event::Promised& /*promised*/, const Event& /*event*/) {}
  void on(const event::RestartDue& due, const Event& event);
  void on(const event::WrappedUp& wrapped, const Event& /*event*/) {
    outcome_.collected = wrapped.files;
  }
  void on(const event::Measured& measured, const Event& event);
  void on(const event::End& end, const Event& event);

  void dispatch(const Event& event);
  void judge_doubted();
  void judge_now(Events& held);
  bool may_be_recovered_from(const Event& event) const;
  void begin_stages_again(size_t first_stage, uint64_t line);
  void note_check(const std::string& name, bool has_passed);
  /// One that has not been printed may still come, unless `is_last_chance`.
  void judge_measures(bool is_last_chance);
  void note_required(const std::string& name, bool has_passed);
  void skip_stages_to(size_t stage);
  bool awaits_probe() const;
  void let_time_pass(const Stamp& stamp);
  void watch_properties(const Event& event);
  void judge_properties(const Stamp& stamp);
  bool is_unproven();
  void advance(size_t step);
  void finish_properties();
  void finish_ready();
  void fail(FailureClass failure_class, std::string signature, const Stamp& stamp, uint64_t line);
  void decide(Verdict verdict, const Stamp& stamp);
  void give_up(ErrorCause cause, std::string why, const Stamp& stamp);
  void judge_end(const event::End& end);
  void judge_result(std::string_view data);
  void judge_exit(const event::End& end);
  void note_later_failure(const event::Failure& failure, const Event& event);
  void sign_timeout(const event::End& end);
  /// A pass is open to whatever else is read.
  bool can_fail() const { return !decided_ || outcome_.verdict == Verdict::pass; }
  bool timed_out() const;
  std::optional<size_t> find_known(std::string_view signature) const;
  bool note_if_known(std::string_view signature);
  std::string awaited() const;

  /// A subtest's failure, with the state that it would give as a verdict.
  struct Suspicion {
    Stamp stamp;
    uint64_t line = 0;
    size_t stages = 0;
  };

  /// What a cycle that passes reports.
  struct FirstBoot {
    Outcome outcome;
    Stamp last_stage;
  };

  static constexpr std::string_view quoting = "; last said: ";

  const Profile* profile_;
  Words check_names_ = profile_->check_names();
  CheckLedger ledger_;
  /// Each measure's last match, with its line.
  std::map<size_t, std::pair<event::Measured, uint64_t>> last_measured_;
  std::optional<PropertyWatch> properties_;
  std::optional<Suspicion> suspicion_;
  Outcome outcome_;
  size_t awaited_step_ = 0;
  Stamp now_;
  Duration last_output_{};
  Stamp step_start_;
  /// How long the farm has been held up since then. The deadline waits that much longer.
  Duration held_{};
  Stamp last_stage_;
  std::optional<size_t> late_stage_;
  /// Checks were still unfinished at ready, and have to finish while the run listens.
  bool owes_checks_ = false;
  bool may_power_off_ = false;
  /// A pass waits for systemd's list of failed services.
  bool is_asking_ = false;
  bool is_clock_set_ = false;
  /// Failures that may yet turn out to be left of the boot before.
  Events doubted_;
  /// Failures that a reset would excuse, since a recovery may take some.
  Events recoverable_;
  /// How often the stages have begun again.
  unsigned restarts_ = 0;
  /// The boot leaves out the stages that are marked `once`.
  bool is_again_ = profile_->recovery == 0U;
  /// The boot is done with, and the next has not begun.
  bool awaits_restart_ = false;
  std::optional<FirstBoot> first_boot_;
  /// The last report that could fail the run, if it was a known bug's.
  std::optional<event::Failure> known_report_;
  std::optional<Stamp> ready_;
  std::optional<Duration> first_marker_;
  bool decided_ = false;
  bool ended_ = false;
};

} // namespace bootfarm
