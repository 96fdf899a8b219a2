#include <fmt/core.h>
#include <caf/all.hpp>

#include "actors/protocol.hpp"
#include "models/campaign/memory_budget.hpp"
#include "models/statistics/random.hpp"

namespace bootfarm {
namespace {

// Runs that have ended and are not on disk yet. It bounds the journal's mailbox, and what a kill
// can cost.
constexpr size_t most_unwritten = 64;
// Gives a host that is short of something a moment to recover.
constexpr Duration retry_pause = 50ms;

/// Admits runs, tries those that the host spoilt again, and outlives the death of any.
class Supervisor : public SupervisorActor::base {
public:
  Supervisor(caf::actor_config& config, FarmSetup setup, AggregatorActor aggregator,
             std::function<void(Ending)> ended)
      : SupervisorActor::base(config),
        setup_(std::move(setup)),
        aggregator_(std::move(aggregator)),
        ended_(std::move(ended)),
        memory_(setup_.memory_bytes) {}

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
          --pausing_;
          schedule_.retry(ticket);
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
    ended_(ending_.value_or(Ending{StopReason::host_error, "the farm's supervisor died"}));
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

  void admit() {
    while (flights_.size() + pausing_ < setup_.jobs && unwritten_ < most_unwritten &&
           memory_.has_room()) {
      const auto ticket = schedule_.next(clock().now() - started_);
      if (!ticket)
        break;
      start_run(*ticket);
    }
    if (flights_.empty() && pausing_ == 0 && unwritten_ == 0) {
      ending_ = ending_.value_or(Ending{});
      quit();
    }
  }

  void start_run(const Ticket& ticket) {
    const Lane& lane = setup_.lanes[ticket.lane];
    const Assignment assignment{ticket, run_seed(lane.seed, ticket.run),
                                lane.figures.tally.elapsed() + (clock().now() - started_),
                                lane.experiment};
    const RunActor run =
        spawn_run(system(), assignment, *setup_.launcher, caf::actor_cast<SupervisorActor>(this));
    monitor(run);
    flights_.emplace(run.address(), Flight{run, assignment});
    memory_.begin_run(ticket.lane);
    send(aggregator_, Activity{ticket.lane, memory_.runs(ticket.lane)});
  }

  void finish(const caf::actor_addr& run, Submission submission) {
    const Ticket ticket = submission.ticket;
    flights_.erase(run);
    const Outcome& outcome = submission.run.record.outcome;
    memory_.end_run(ticket.lane, submission.run.record.host.peak_bytes,
                    outcome.verdict == Verdict::pass);
    send(aggregator_, Activity{ticket.lane, memory_.runs(ticket.lane)});
    if (outcome.verdict == Verdict::error) {
      if (setup_.is_signalled())
        stop({StopReason::interrupted});
      // The farm itself cut that run short.
      if (schedule_.is_closed(ticket.lane))
        return;
      retry(ticket, outcome.signature);
    }
    ++unwritten_;
    send(journal_, std::move(submission));
  }

  void retry(const Ticket& ticket, const std::string& why) {
    if (ticket.attempt >= limits::attempts)
      return stop(
          {StopReason::host_error,
           fmt::format("run {} of {} ended in an error {} times in a row: {}", ticket.run,
                       setup_.lanes[ticket.lane].experiment->profile().name, ticket.attempt, why)});
    ++pausing_;
    delayed_send(this, retry_pause * ticket.attempt, ticket);
  }

  void settle(const Counted& counted) {
    unwritten_ -= counted.submissions;
    for (const Ticket& ticket : counted.spoilt)
      retry(ticket, "its inputs keep being rewritten");
    for (const size_t lane : counted.decided)
      close(lane);
    if (!counted.error.empty())
      stop({StopReason::host_error, counted.error});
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
    finish(dead, {assignment.ticket, clock().now(), {record, {}}});
    admit();
  }

  void close(size_t lane) {
    schedule_.close(lane);
    for (const auto& [address, flight] : flights_)
      if (flight.assignment.ticket.lane == lane)
        send(flight.run, Reaction{{.stop = true, .hurry = true}});
  }

  void stop(Ending ending) {
    if (!ending_)
      ending_ = std::move(ending);
    for (size_t lane = 0; lane < setup_.lanes.size(); ++lane)
      close(lane);
  }

  FarmSetup setup_;
  AggregatorActor aggregator_;
  std::function<void(Ending)> ended_;
  JournalActor journal_;
  Schedule schedule_;
  std::chrono::steady_clock::time_point started_;
  std::map<caf::actor_addr, Flight> flights_;
  MemoryBudget memory_;
  /// Retries that hold their place while they wait.
  size_t pausing_ = 0;
  size_t unwritten_ = 0;
  std::optional<Ending> ending_;
};

} // namespace

SupervisorActor spawn_supervisor(caf::actor_system& system, FarmSetup setup,
                                 AggregatorActor aggregator, std::function<void(Ending)> ended) {
  return system.spawn<Supervisor>(std::move(setup), std::move(aggregator), std::move(ended));
}

} // namespace bootfarm
