#include <fmt/core.h>
#include <caf/all.hpp>

#include "actors/protocol.hpp"
#include "models/campaign/board_pool.hpp"
#include "models/campaign/leases.hpp"
#include "models/campaign/pulse.hpp"
#include "models/statistics/random.hpp"

namespace bootfarm {
namespace {

// Runs that have ended and are not on disk yet. It bounds the journal's mailbox, and what a kill
// can cost.
constexpr size_t most_unwritten = 64;
// Gives a host that is short of something a moment to recover.
constexpr Duration retry_pause = 100ms;
// A run that ends by itself within this time of a stop does not have to be repeated.
constexpr Duration last_call = 250ms;

/// Admits runs, journals each launch, tries those that the host spoiled again, and outlives the
/// death of any.
class Supervisor : public SupervisorActor::base {
public:
  Supervisor(caf::actor_config& config, FarmSetup setup, AggregatorActor aggregator,
             std::function<void(Ending)> ended)
      : SupervisorActor::base(config),
        setup_(std::move(setup)),
        aggregator_(std::move(aggregator)),
        ended_(std::move(ended)),
        leases_(setup_.memory_bytes),
        pulses_(setup_.campaigns.size()) {}

  const char* name() const override { return "supervisor"; }

  behavior_type make_behavior() override {
    start();
    return {
        [this](Submission& submission) {
          finish(current_sender()->address(), std::move(submission));
          admit();
        },
        [this](const Counted& counted) {
          settle(counted);
          admit();
        },
        [this](const RunAttempt& attempt) {
          if (pausing_.erase(attempt) > 0)
            schedule_.retry(attempt);
          admit();
        },
        [this](OnlyListens /*news*/) {
          if (flights_.contains(current_sender()->address()))
            listening_.insert(current_sender()->address());
          admit();
        },
        [this](Alarm alarm) {
          alarm == Alarm::pulse ? beat() : cut_closed_campaigns();
          admit();
        },
        [this](const AskConsole& ask) { return pass_on(ask); },
        [this](Ending& ending) {
          stop(std::move(ending));
          admit();
        },
    };
  }

  void on_exit() override {
    for (const auto& [address, flight] : flights_)
      send_exit(flight.run, caf::exit_reason::user_shutdown);
    send_exit(journal_, caf::exit_reason::user_shutdown);
    flights_.clear();
    journal_ = nullptr;
    Ending ending = ending_.value_or(Ending{StopReason::host_error, "the farm's supervisor died"});
    ending.given_up = given_up_;
    ended_(std::move(ending));
  }

private:
  struct Flight {
    RunActor run;
    Assignment assignment;
  };

  void start() {
    started_ = clock().now();
    journal_ =
        spawn_journal(system(), *setup_.store, aggregator_, caf::actor_cast<SupervisorActor>(this));
    monitor(journal_);
    monitor(aggregator_);
    set_down_handler([this](const caf::down_msg& down) { on_actor_down(down.source); });
    for (size_t campaign = 0; campaign < setup_.campaigns.size(); ++campaign) {
      const Tally& tally = setup_.campaigns[campaign].figures.tally;
      schedule_.add_campaign(setup_.campaigns[campaign].plan, tally.progress(), tally.elapsed());
      leases_.add_campaign(setup_.campaigns[campaign].experiment->needs);
      boards_.add_campaign(setup_.campaigns[campaign].experiment->needs.boards);
      if (tally.complete())
        schedule_.close(campaign);
    }
    admit();
  }

  Duration now() { return clock().now() - started_; }
  /// The same on a campaign's own clock.
  Duration on_clock_of(size_t campaign, Duration time) const {
    return setup_.campaigns[campaign].figures.tally.elapsed() + time;
  }

  void admit() {
    while (flights_.size() - std::min(listening_.size(), setup_.most_listening) + pausing_.size() <
               setup_.jobs &&
           unwritten_runs_ < most_unwritten && leases_.has_room()) {
      const auto attempt = schedule_.next(
          now(), [this](size_t campaign) { return boards_.has_board_for(campaign); });
      if (!attempt)
        break;
      start_run(*attempt);
    }
    // Together, so that a run's record and the next launch share one sync.
    unwritten_ += outbox_.size();
    if (!outbox_.empty())
      send(journal_, std::exchange(outbox_, {}));
    if (flights_.empty() && pausing_.empty() && unwritten_ == 0) {
      ending_ = ending_.value_or(Ending{});
      quit();
    }
  }

  void start_run(const RunAttempt& attempt) {
    const ActiveCampaign& campaign = setup_.campaigns[attempt.campaign];
    const Duration time = now();
    const Assignment assignment{
        attempt,
        campaign.experiment->spec_for(attempt.run, run_seed(campaign.seed, attempt.run)),
        on_clock_of(attempt.campaign, time),
        campaign.experiment,
        setup_.loop,
        boards_.acquire(attempt.campaign),
        campaign.keeps_disks};
    const RunActor run = spawn_run(system(), assignment, caf::actor_cast<SupervisorActor>(this));
    monitor(run);
    flights_.emplace(run.address(), Flight{run, assignment});
    leases_.acquire(attempt.campaign);
    send(aggregator_, Activity{attempt.campaign, leases_.runs(attempt.campaign)});
    pulses_[attempt.campaign].note_launch(time);
    outbox_.push_back(
        {attempt,
         {},
         {LaunchRecord{attempt.run, assignment.launched, promise_entry(attempt.campaign, time),
                       campaign.experiment->is_repeatable, assignment.spec}}});
  }

  Duration promise_entry(size_t campaign, Duration time) {
    const Duration due = pulses_[campaign].promise(time, leases_.runs(campaign));
    set_alarm(due);
    return on_clock_of(campaign, due);
  }

  void set_alarm(Duration due) {
    if (alarms_.empty() || due < *alarms_.begin())
      delayed_send(this, *alarms_.insert(due).first - now(), Alarm::pulse);
  }

  void beat() {
    alarms_.erase(alarms_.begin());
    const Duration time = now();
    for (size_t campaign = 0; campaign < pulses_.size(); ++campaign) {
      if (leases_.runs(campaign) == 0)
        continue;
      if (pulses_[campaign].due() <= time)
        outbox_.push_back(
            {{campaign},
             {},
             {PulseRecord{on_clock_of(campaign, time), promise_entry(campaign, time)}}});
      set_alarm(pulses_[campaign].due());
    }
  }

  void finish(const caf::actor_addr& run, Submission submission) {
    const RunAttempt attempt = submission.attempt;
    auto& record = std::get<RunRecord>(submission.pending.entry);
    Outcome& outcome = record.outcome;
    record.board = flights_.at(run).assignment.board;
    flights_.erase(run);
    listening_.erase(run);
    const bool had_error = outcome.verdict == Verdict::error && !outcome.is_cut();
    boards_.release(attempt.campaign, record.board, had_error);
    leases_.release(attempt.campaign, record.host.peak_bytes, outcome.verdict == Verdict::pass);
    send(aggregator_, Activity{attempt.campaign, leases_.runs(attempt.campaign)});
    if (outcome.verdict == Verdict::pass)
      pulses_[attempt.campaign].note_pass(record.ended - record.launched);
    if (outcome.verdict == Verdict::error && outcome.error_cause == ErrorCause::unproven &&
        setup_.is_signalled()) {
      stop({StopReason::interrupted});
      outcome.error_cause = ErrorCause::stopped;
    }
    if (outcome.verdict == Verdict::error && outcome.error_cause != ErrorCause::stopped)
      retry(attempt, outcome.error_cause, outcome.signature, tries_for(record, attempt.campaign));
    ++unwritten_runs_;
    outbox_.push_back(std::move(submission));
  }

  /// One run may meet every broken board of a pool before those are set aside.
  unsigned tries_for(const RunRecord& record, size_t campaign) const {
    const ErrorCause cause = record.outcome.error_cause;
    const auto boards =
        static_cast<unsigned>(setup_.campaigns[campaign].experiment->needs.boards.size());
    const unsigned on_others = limits::board_errors * (std::max(boards, 1U) - 1);
    // Tries that each wait for a hook or a port have taken as long by then as the pauses would.
    if (boards > 0 && cause == ErrorCause::stand && record.ended - record.launched >= 10s)
      return on_others + limits::board_errors;
    const bool is_patient = cause == ErrorCause::stand || cause == ErrorCause::unwatched;
    return on_others + (is_patient ? limits::patient_attempts : limits::attempts);
  }

  caf::result<LiveConsole> pass_on(const AskConsole& ask) {
    const Flight* oldest = nullptr;
    for (const auto& [address, flight] : flights_)
      if (const RunAttempt& attempt = flight.assignment.attempt;
          attempt.campaign == ask.campaign &&
          (ask.question.run == 0 || ask.question.run == attempt.run) &&
          (oldest == nullptr || flight.assignment.launched < oldest->assignment.launched))
        oldest = &flight;
    if (oldest == nullptr)
      return LiveConsole{};
    return delegate(oldest->run, ask);
  }

  void retry(RunAttempt attempt, ErrorCause cause, const std::string& why,
             unsigned tries = limits::attempts) {
    if (attempt.number >=
        std::min(tries, setup_.campaigns[attempt.campaign].experiment->needs.most_errors))
      return give_up(
          attempt.campaign,
          attempt.number == 1
              ? why
              : fmt::format("run {} of {} ended in an error {} times in a row: {}", attempt.run,
                            setup_.campaigns[attempt.campaign].experiment->profile().name,
                            attempt.number, why));
    const unsigned doublings =
        cause == ErrorCause::unwatched ? 0 : std::min(attempt.number, limits::patient_attempts) - 1;
    ++attempt.number;
    if (schedule_.is_closed(attempt.campaign))
      return schedule_.retry(attempt);
    pausing_.insert(attempt);
    delayed_send(this, retry_pause * (1U << doublings), attempt);
  }

  void settle(const Counted& counted) {
    unwritten_ -= counted.submissions;
    unwritten_runs_ -= counted.runs;
    for (const RunAttempt& attempt : counted.to_retry)
      retry(attempt, ErrorCause::host, "its inputs keep being rewritten");
    for (const RunAttempt& attempt : counted.to_repeat)
      schedule_.retry({attempt.campaign, attempt.run});
    bool has_closed = false;
    for (const auto& [campaign, decided] : counted.decided) {
      has_closed = has_closed || (decided && !schedule_.is_closed(campaign));
      schedule_.set_decided(campaign, decided);
    }
    if (has_closed)
      cut_closed_campaigns();
    for (const auto& [campaign, why] : counted.errors)
      give_up(campaign, why);
  }

  void on_actor_down(const caf::actor_addr& dead) {
    if (dead == journal_ || dead == aggregator_) {
      ending_ = {StopReason::host_error, "the farm's journal or aggregator died"};
      return quit();
    }
    const auto flight = flights_.find(dead);
    if (flight == flights_.end())
      return;
    const Assignment assignment = flight->second.assignment;
    // Nobody knows how far it came, so the guest may have been the cause.
    const RunRecord record{assignment.attempt.run,
                           assignment.spec.seed,
                           assignment.launched,
                           assignment.launched,
                           {.signature = "the run's actor died", .had_output = true}};
    finish(dead, {assignment.attempt, clock().now(), {record}});
    admit();
  }

  void cut_closed_campaigns() {
    for (const auto& [address, flight] : flights_)
      if (schedule_.is_closed(flight.assignment.attempt.campaign))
        send(flight.run, Reaction{{.stop = true, .hurry = true}});
    // No pause keeps the farm waiting, and a campaign that opens again still has its retries.
    std::erase_if(pausing_, [&](const RunAttempt& attempt) {
      const bool is_closed = schedule_.is_closed(attempt.campaign);
      if (is_closed)
        schedule_.retry(attempt);
      return is_closed;
    });
  }

  /// The other campaigns go on.
  void give_up(size_t campaign, std::string why) {
    given_up_.emplace(campaign, std::move(why));
    schedule_.close(campaign);
    cut_closed_campaigns();
  }

  void stop(Ending ending) {
    if (ending_)
      return;
    ending_ = std::move(ending);
    for (size_t campaign = 0; campaign < setup_.campaigns.size(); ++campaign)
      schedule_.close(campaign);
    delayed_send(this, last_call, Alarm::last_call);
  }

  FarmSetup setup_;
  AggregatorActor aggregator_;
  std::function<void(Ending)> ended_;
  JournalActor journal_;
  Schedule schedule_;
  std::chrono::steady_clock::time_point started_;
  std::map<caf::actor_addr, Flight> flights_;
  Leases leases_;
  BoardPool boards_;
  std::vector<Pulse> pulses_;
  /// The times for which a pulse's alarm is on its way.
  std::set<Duration> alarms_;
  std::set<caf::actor_addr> listening_;
  /// Retries that hold their place while they wait.
  std::set<RunAttempt> pausing_;
  std::vector<Submission> outbox_;
  size_t unwritten_ = 0;
  size_t unwritten_runs_ = 0;
  std::map<size_t, std::string> given_up_;
  std::optional<Ending> ending_;
};

} // namespace

SupervisorActor spawn_supervisor(caf::actor_system& system, FarmSetup setup,
                                 AggregatorActor aggregator, std::function<void(Ending)> ended) {
  return system.spawn<Supervisor>(std::move(setup), std::move(aggregator), std::move(ended));
}

} // namespace bootfarm
