#include <caf/all.hpp>

#include "actors/protocol.hpp"
#include "host/campaign/console_codec.hpp"
#include "models/run/injection.hpp"
#include "models/run/noise.hpp"

namespace bootfarm {
namespace {

/// Owns one instance of a machine, records its stream, and submits the run once that has ended and
/// judged.
class Run : public RunActor::base {
public:
  Run(caf::actor_config& config, Assignment assignment, SupervisorActor supervisor)
      : RunActor::base(config),
        assignment_(std::move(assignment)),
        supervisor_(std::move(supervisor)) {}

  const char* name() const override { return "run"; }

  behavior_type make_behavior() override {
    start();
    return {
        [this](Delivery& delivery) { take(std::move(delivery)); },
        [this](Reaction& reaction) { steer(std::move(reaction)); },
        [this](Outcome& outcome) { conclude(std::move(outcome)); },
        [this](std::vector<FaultResult>& faults) {
          faults_ = std::move(faults);
          submit_if_done();
        },
        [this](const AskConsole& ask) {
          auto [packed, finished] = recorder_.peek(ask.question.from);
          return LiveConsole{assignment_.attempt.run, assignment_.launched.count(), finished,
                             std::move(packed)};
        },
        [this](UserKeys& user) { type_for_user(std::move(user.keys)); },
    };
  }

  void on_exit() override {
    instance_.reset();
    if (is_handed_over_)
      assignment_.experiment->handover->connect({});
    send_exit(parser_, caf::exit_reason::user_shutdown);
    send_exit(monitor_, caf::exit_reason::user_shutdown);
    if (injector_)
      send_exit(injector_, caf::exit_reason::user_shutdown);
    injector_ = nullptr;
    parser_ = nullptr;
    monitor_ = nullptr;
    supervisor_ = nullptr;
  }

private:
  const Target& target() const { return assignment_.experiment->profile().target; }

  void start() {
    const Experiment& experiment = *assignment_.experiment;
    const auto self = caf::actor_cast<RunActor>(this);
    launched_ = clock().now();
    monitor_ = spawn_monitor(system(), experiment.rules, self);
    const RunSpec& spec = assignment_.spec;
    if (!spec.faults.empty()) {
      injector_ = spawn_injector(system(), experiment.rules, spec.faults, self);
      monitor(injector_);
    } else {
      faults_.emplace();
    }
    parser_ = spawn_parser(system(), experiment.rules, monitor_, spec.terms(), injector_);
    monitor(parser_);
    monitor(monitor_);
    set_down_handler([this](const caf::down_msg& down) { on_actor_down(down.source); });
    Launch launch = experiment.launch_of(assignment_.attempt.run, spec);
    launch.loop = assignment_.loop;
    launch.board = assignment_.board;
    launch.keeps_disks = assignment_.keeps_disks;
    instance_ = experiment.machine->start(std::move(launch), [self](Delivery delivery) {
      caf::anon_send(self, std::move(delivery));
    });
  }

  void on_actor_down(const caf::actor_addr& dead) {
    if (dead == parser_) {
      faults_ = faults_.value_or(std::vector<FaultResult>{});
      send(monitor_, ParserDied{last_stamp_});
      submit_if_done();
    } else if (dead == monitor_ ? !outcome_ : !faults_) {
      faults_.emplace();
      conclude({.signature = "the run's monitor or injector died", .had_output = had_output_});
    }
  }

  void take(Delivery delivery) {
    const size_t credit = delivery.cost();
    if (is_handed_over_ && !pass_to_user(delivery))
      return;
    if (target().clock != RunClock::host)
      note_execution(delivery.items);
    if (delivery.awaits_steering)
      reactions_due_ = injector_ ? 2 : 1;
    noise_.apply(delivery.items);
    for (const StreamItem& item : delivery.items) {
      recorder_.add(item);
      last_stamp_ = item.stamp;
      had_output_ = had_output_ || item.kind == StreamItem::Kind::bytes;
      if (item.kind == StreamItem::Kind::tick && item.stamp.at >= wake_)
        wake_.reset();
    }
    conditions_ = delivery.conditions;
    save_disks_ = std::move(delivery.save_disks);
    code_run_ = std::move(delivery.code_run);
    if (conditions_)
      note_end();
    send(parser_, Chunk{std::move(delivery.items), credit});
    submit_if_done();
  }

  void note_end() { lasted_ = lasted_.value_or(clock().now() - launched_); }

  void note_execution(const Stream& items) {
    for (const StreamItem& item : items) {
      is_wrapping_up_ = is_wrapping_up_ || item.kind == StreamItem::Kind::wrap_up;
      if (item.kind != StreamItem::Kind::bytes || is_wrapping_up_)
        continue;
      if (target().clock == RunClock::guest)
        execution_.add(item.stamp.at.count());
      execution_.add_bytes(item.data);
    }
  }

  /// From here on the console is the user's, and no part of the run.
  void hand_over() {
    is_handed_over_ = true;
    assignment_.experiment->handover->connect(
        [self = caf::actor_cast<RunActor>(this)](std::optional<std::string> keys) {
          caf::anon_send(self, UserKeys{std::move(keys)});
        });
    instance_->steer({.wake = last_stamp_.at}, std::exchange(credit_, 0));
  }

  /// Leaves only the stream's end in `delivery`, and says whether that has come.
  bool pass_to_user(Delivery& delivery) {
    for (const StreamItem& item : delivery.items)
      if (item.kind == StreamItem::Kind::bytes)
        assignment_.experiment->handover->show(item.data);
    if (delivery.conditions)
      delivery.items = {{StreamItem::Kind::cut, last_stamp_}};
    else
      instance_->steer({.keys = std::exchange(user_keys_, {})}, delivery.cost());
    return delivery.conditions.has_value();
  }

  void type_for_user(std::optional<std::string> keys) {
    // A guest on its own clock takes keys only when it has reported.
    if (keys && target().clock == RunClock::guest)
      user_keys_ += *keys;
    else
      instance_->steer({.keys = keys.value_or(""), .stop = !keys}, 0);
  }

  /// The guest goes on once both have spoken, and the monitor's keys come first whoever was
  /// quicker.
  void steer_in_step(Steering steering) {
    if (current_sender() != injector_)
      std::swap(steering, gathered_);
    gathered_.add(steering);
    if (--reactions_due_ == 0)
      instance_->steer(std::exchange(gathered_, {}), 0);
  }

  /// Most reactions ask for nothing new, and the event loop is not woken for those.
  void steer(Reaction reaction) {
    Steering& steering = reaction.steering;
    credit_ += reaction.credit;
    secrets_.add(std::exchange(steering.secrets, {}));

    if (std::exchange(steering.only_listens, false) && target().can.overlap_runs &&
        !std::exchange(has_made_way_, true))
      send(supervisor_, OnlyListens{});
    if (steering.stop)
      note_end();
    if (assignment_.experiment->handover && !steering.hurry && !conditions_ &&
        (steering.stop || is_handed_over_))
      return is_handed_over_ ? void() : hand_over();
    if (steering.noise > 0)
      noise_.set_rate(steering.noise);
    if (target().clock == RunClock::guest && !steering.stop)
      return steer_in_step(std::move(steering));
    // A tick that comes too early does no harm.
    if (wake_ && steering.wake >= wake_)
      steering.wake.reset();
    else if (steering.wake)
      wake_ = steering.wake;
    if (steering != Steering{} || credit_ >= Instance::credit_window / 4)
      instance_->steer(std::move(steering), std::exchange(credit_, 0));
  }

  void conclude(Outcome outcome) {
    outcome_ = std::move(outcome);
    if (!conditions_)
      instance_->steer({.stop = true}, 0);
    submit_if_done();
  }

  void submit_if_done() {
    if (!outcome_ || !conditions_ || !faults_)
      return;
    discount_late_faults(*outcome_, *faults_);
    secrets_.mask(*outcome_);
    if (!code_run_.empty())
      outcome_->result = std::move(code_run_);
    RunRecord record{.run = assignment_.attempt.run,
                     .seed = assignment_.spec.seed,
                     .launched = assignment_.launched,
                     .ended = assignment_.launched + (clock().now() - launched_),
                     .outcome = std::move(*outcome_),
                     .host = *conditions_,
                     .faults = std::move(*faults_),
                     .execution = target().clock == RunClock::host ? 0 : execution_.value(),
                     .lasted = lasted_.value_or(0s)};
    if (record.outcome.verdict != Verdict::fail)
      save_disks_ = nullptr;
    send(supervisor_, Submission{assignment_.attempt,
                                 launched_,
                                 {std::move(record), recorder_.finish(), std::move(save_disks_)}});
    quit();
  }

  Assignment assignment_;
  SupervisorActor supervisor_;
  ParserActor parser_;
  MonitorActor monitor_;
  InjectorActor injector_;
  Noise noise_{assignment_.spec.seed};
  std::unique_ptr<Instance> instance_;
  SecretList secrets_{assignment_.experiment->profile().stages};
  ConsoleRecorder recorder_{&secrets_};

  std::chrono::steady_clock::time_point launched_;
  Stamp last_stamp_;
  std::optional<Duration> lasted_;
  bool had_output_ = false;
  bool has_made_way_ = false;
  bool is_wrapping_up_ = false;
  bool is_handed_over_ = false;
  std::string user_keys_;
  DiskSaver save_disks_;
  size_t credit_ = 0;
  int reactions_due_ = 0;
  Steering gathered_;
  ConsoleHash execution_;
  /// The tick that the machine has been asked for.
  std::optional<Duration> wake_;
  std::optional<Outcome> outcome_;
  std::optional<std::vector<FaultResult>> faults_;
  std::optional<HostConditions> conditions_;
  std::string code_run_;
};

} // namespace

RunActor spawn_run(caf::actor_system& system, Assignment assignment, SupervisorActor supervisor) {
  return system.spawn<Run>(std::move(assignment), std::move(supervisor));
}

} // namespace bootfarm
