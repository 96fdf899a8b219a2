#include <fmt/core.h>
#include <caf/all.hpp>

#include "actors/protocol.hpp"
#include "models/campaign/memory_budget.hpp"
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

/// Admits runs, journals each launch, tries those that the host spoilt again, and outlives the
/// death of any.
class Supervisor : public SupervisorActor::base {
public:
  Supervisor(caf::actor_config& config, FarmSetup setup, AggregatorActor aggregator,
             std::function<void(Ending)> ended)
      : SupervisorActor::base(config),
        setup_(std::move(setup)),
        aggregator_(std::move(aggregator)),
        ended_(std::move(ended)),
        memory_(setup_.memory_bytes),
        pulses_(setup_.lanes.size()) {}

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
        [this](const Ticket& ticket) {
          if (pausing_.erase(ticket) > 0)
            schedule_.retry(ticket);
          admit();
        },
        [this](OnlyListens /*news*/) {
          if (flights_.contains(current_sender()->address()))
            listening_.insert(current_sender()->address());
          admit();
        },
        [this](Alarm alarm) {
          alarm == Alarm::pulse ? beat() : cut_closed_lanes();
          admit();
        },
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
    set_down_handler([this](const caf::down_msg& down) { mourn(down.source); });
    for (size_t lane = 0; lane < setup_.lanes.size(); ++lane) {
      const Tally& tally = setup_.lanes[lane].figures.tally;
      schedule_.add_lane(setup_.lanes[lane].plan, tally.progress(), tally.elapsed());
      memory_.add_lane(setup_.lanes[lane].experiment->profile().target.worst_memory());
      if (tally.complete())
        schedule_.close(lane);
    }
    admit();
  }

  Duration now() { return clock().now() - started_; }
  /// The same on a campaign's own clock.
  Duration on_clock_of(size_t lane, Duration time) const {
    return setup_.lanes[lane].figures.tally.elapsed() + time;
  }

  void admit() {
    while (flights_.size() - std::min(listening_.size(), setup_.most_listening) + pausing_.size() <
               setup_.jobs &&
           unwritten_runs_ < most_unwritten && memory_.has_room()) {
      const auto ticket = schedule_.next(now());
      if (!ticket)
        break;
      start_run(*ticket);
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

  void start_run(const Ticket& ticket) {
    const Lane& lane = setup_.lanes[ticket.lane];
    const Duration time = now();
    const Assignment assignment{ticket, run_seed(lane.seed, ticket.run),
                                on_clock_of(ticket.lane, time), lane.experiment};
    const RunActor run =
        spawn_run(system(), assignment, *setup_.launcher, caf::actor_cast<SupervisorActor>(this));
    monitor(run);
    flights_.emplace(run.address(), Flight{run, assignment});
    memory_.begin_run(ticket.lane);
    send(aggregator_, Activity{ticket.lane, memory_.runs(ticket.lane)});
    pulses_[ticket.lane].note_launch(time);
    outbox_.push_back(
        {ticket,
         {},
         {LaunchRecord{ticket.run, assignment.launched, promise_entry(ticket.lane, time),
                       lane.experiment->is_repeatable}}});
  }

  Duration promise_entry(size_t lane, Duration time) {
    const Duration due = pulses_[lane].promise(time, memory_.runs(lane));
    set_alarm(due);
    return on_clock_of(lane, due);
  }

  void set_alarm(Duration due) {
    if (alarms_.empty() || due < *alarms_.begin())
      delayed_send(this, *alarms_.insert(due).first - now(), Alarm::pulse);
  }

  void beat() {
    alarms_.erase(alarms_.begin());
    const Duration time = now();
    for (size_t lane = 0; lane < pulses_.size(); ++lane) {
      if (memory_.runs(lane) == 0)
        continue;
      if (pulses_[lane].due() <= time)
        outbox_.push_back(
            {{lane}, {}, {PulseRecord{on_clock_of(lane, time), promise_entry(lane, time)}}});
      set_alarm(pulses_[lane].due());
    }
  }

  void finish(const caf::actor_addr& run, Submission submission) {
    const Ticket ticket = submission.ticket;
    flights_.erase(run);
    listening_.erase(run);
    auto& record = std::get<RunRecord>(submission.pending.entry);
    Outcome& outcome = record.outcome;
    memory_.end_run(ticket.lane, record.host.peak_bytes, outcome.verdict == Verdict::pass);
    send(aggregator_, Activity{ticket.lane, memory_.runs(ticket.lane)});
    if (outcome.verdict == Verdict::pass)
      pulses_[ticket.lane].note_pass(record.ended - record.launched);
    if (outcome.verdict == Verdict::error && outcome.error_cause == ErrorCause::unproven &&
        setup_.is_signalled()) {
      stop({StopReason::interrupted});
      outcome.error_cause = ErrorCause::stopped;
    }
    if (outcome.verdict == Verdict::error && outcome.error_cause != ErrorCause::stopped)
      retry(ticket, outcome.error_cause, outcome.signature);
    ++unwritten_runs_;
    outbox_.push_back(std::move(submission));
  }

  void retry(Ticket ticket, ErrorCause cause, const std::string& why) {
    const bool is_patient = cause == ErrorCause::stand || cause == ErrorCause::unwatched;
    if (ticket.attempt >= (is_patient ? limits::patient_attempts : limits::attempts))
      return give_up(
          ticket.lane,
          fmt::format("run {} of {} ended in an error {} times in a row: {}", ticket.run,
                      setup_.lanes[ticket.lane].experiment->profile().name, ticket.attempt, why));
    const unsigned doublings = cause == ErrorCause::unwatched ? 0 : ticket.attempt - 1;
    ++ticket.attempt;
    if (schedule_.is_closed(ticket.lane))
      return schedule_.retry(ticket);
    pausing_.insert(ticket);
    delayed_send(this, retry_pause * (1U << doublings), ticket);
  }

  void settle(const Counted& counted) {
    unwritten_ -= counted.submissions;
    unwritten_runs_ -= counted.runs;
    for (const Ticket& ticket : counted.spoilt)
      retry(ticket, ErrorCause::host, "its inputs keep being rewritten");
    for (const Ticket& ticket : counted.to_repeat)
      schedule_.retry({ticket.lane, ticket.run});
    bool has_closed = false;
    for (const auto& [lane, decided] : counted.decided) {
      has_closed = has_closed || (decided && !schedule_.is_closed(lane));
      schedule_.set_decided(lane, decided);
    }
    if (has_closed)
      cut_closed_lanes();
    for (const auto& [lane, why] : counted.errors)
      give_up(lane, why);
  }

  void mourn(const caf::actor_addr& dead) {
    if (dead == journal_ || dead == aggregator_) {
      ending_ = {StopReason::host_error, "the farm's journal or aggregator died"};
      return quit();
    }
    const auto flight = flights_.find(dead);
    if (flight == flights_.end())
      return;
    const Assignment assignment = flight->second.assignment;
    // Nobody knows how far it came, so the guest may have been the cause.
    const RunRecord record{assignment.ticket.run,
                           assignment.seed,
                           assignment.launched,
                           assignment.launched,
                           {.signature = "the run's actor died", .had_output = true}};
    finish(dead, {assignment.ticket, clock().now(), {record}});
    admit();
  }

  void cut_closed_lanes() {
    for (const auto& [address, flight] : flights_)
      if (schedule_.is_closed(flight.assignment.ticket.lane))
        send(flight.run, Reaction{{.stop = true, .hurry = true}});
    // No pause keeps the farm waiting, and a lane that opens again still has its retries.
    std::erase_if(pausing_, [&](const Ticket& ticket) {
      const bool is_closed = schedule_.is_closed(ticket.lane);
      if (is_closed)
        schedule_.retry(ticket);
      return is_closed;
    });
  }

  /// The other lanes go on.
  void give_up(size_t lane, std::string why) {
    given_up_.emplace(lane, std::move(why));
    schedule_.close(lane);
    cut_closed_lanes();
  }

  void stop(Ending ending) {
    if (ending_)
      return;
    ending_ = std::move(ending);
    for (size_t lane = 0; lane < setup_.lanes.size(); ++lane)
      schedule_.close(lane);
    delayed_send(this, last_call, Alarm::last_call);
  }

  FarmSetup setup_;
  AggregatorActor aggregator_;
  std::function<void(Ending)> ended_;
  JournalActor journal_;
  Schedule schedule_;
  std::chrono::steady_clock::time_point started_;
  std::map<caf::actor_addr, Flight> flights_;
  MemoryBudget memory_;
  std::vector<Pulse> pulses_;
  /// The times for which a pulse's alarm is on its way.
  std::set<Duration> alarms_;
  std::set<caf::actor_addr> listening_;
  /// Retries that hold their place while they wait.
  std::set<Ticket> pausing_;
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
