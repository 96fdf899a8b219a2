#include <caf/all.hpp>

#include "actors/protocol.hpp"
#include "host/campaign/console_codec.hpp"

namespace bootfarm {
namespace {

/// Owns one child, records its stream, and submits the run once the child is gone and judged.
class Run : public RunActor::base {
public:
  Run(caf::actor_config& config, Assignment assignment, Launcher* launcher,
      SupervisorActor supervisor)
      : RunActor::base(config),
        assignment_(std::move(assignment)),
        launcher_(launcher),
        supervisor_(std::move(supervisor)) {}

  const char* name() const override { return "run"; }

  behavior_type make_behavior() override {
    start();
    return {
        [this](Delivery& delivery) { take(std::move(delivery)); },
        [this](Reaction& reaction) { steer(std::move(reaction)); },
        [this](Outcome& outcome) { conclude(std::move(outcome)); },
    };
  }

  void on_exit() override {
    child_.reset();
    send_exit(parser_, caf::exit_reason::user_shutdown);
    send_exit(monitor_, caf::exit_reason::user_shutdown);
    parser_ = nullptr;
    monitor_ = nullptr;
    supervisor_ = nullptr;
  }

private:
  void start() {
    const Experiment& experiment = *assignment_.experiment;
    const auto self = caf::actor_cast<RunActor>(this);
    launched_ = clock().now();
    monitor_ = spawn_monitor(system(), experiment.rules, self);
    parser_ = spawn_parser(system(), experiment.rules, monitor_);
    monitor(parser_);
    monitor(monitor_);
    set_down_handler([this](const caf::down_msg& down) {
      if (down.source == parser_)
        send(monitor_, ParserDied{last_stamp_});
      else if (!outcome_)
        conclude({.signature = "the run's monitor died", .had_output = had_output_});
    });
    child_ =
        launcher_->launch(experiment.launch_spec(assignment_.ticket.run, assignment_.seed),
                          [self](Delivery delivery) { caf::anon_send(self, std::move(delivery)); });
  }

  void take(Delivery delivery) {
    for (const StreamItem& item : delivery.items) {
      recorder_.add(item);
      last_stamp_ = item.stamp;
      had_output_ = had_output_ || item.kind == StreamItem::Kind::bytes;
      if (item.kind == StreamItem::Kind::tick && item.stamp.at >= wake_)
        wake_.reset();
    }
    conditions_ = delivery.conditions;
    const size_t credit = delivery.cost();
    send(parser_, Chunk{std::move(delivery.items), credit});
    submit_if_done();
  }

  /// Most reactions ask for nothing new, and the event loop is not woken for those.
  void steer(Reaction reaction) {
    Steering& steering = reaction.steering;
    credit_ += reaction.credit;
    // A tick that comes too early does no harm.
    if (wake_ && steering.wake >= wake_)
      steering.wake.reset();
    else if (steering.wake)
      wake_ = steering.wake;
    if (steering != Steering{} || credit_ >= Child::credit_window / 4)
      child_->steer(std::move(steering), std::exchange(credit_, 0));
  }

  void conclude(Outcome outcome) {
    outcome_ = std::move(outcome);
    if (!conditions_)
      child_->steer({.stop = true}, 0);
    submit_if_done();
  }

  void submit_if_done() {
    if (!outcome_ || !conditions_)
      return;
    RunRecord record{.run = assignment_.ticket.run,
                     .seed = assignment_.seed,
                     .launched = assignment_.launched,
                     .ended = assignment_.launched + (clock().now() - launched_),
                     .outcome = std::move(*outcome_),
                     .host = *conditions_};
    send(supervisor_,
         Submission{assignment_.ticket, launched_, {std::move(record), recorder_.finish()}});
    quit();
  }

  Assignment assignment_;
  Launcher* launcher_;
  SupervisorActor supervisor_;
  ParserActor parser_;
  MonitorActor monitor_;
  std::unique_ptr<Child> child_;
  ConsoleRecorder recorder_;

  std::chrono::steady_clock::time_point launched_;
  Stamp last_stamp_;
  bool had_output_ = false;
  size_t credit_ = 0;
  /// The tick that the child has been asked for.
  std::optional<Duration> wake_;
  std::optional<Outcome> outcome_;
  std::optional<HostConditions> conditions_;
};

} // namespace

RunActor spawn_run(caf::actor_system& system, Assignment assignment, Launcher& launcher,
                   SupervisorActor supervisor) {
  return system.spawn<Run>(std::move(assignment), &launcher, std::move(supervisor));
}

} // namespace bootfarm
