#include <caf/all.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include "actors/protocol.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

using namespace scripted;

/// Its instances say what a test tells them to.
struct FakeMachine : Machine {
  struct Seen {
    Launch launch;
    Sink sink;
    std::vector<Steering> steerings;
    size_t credit = 0;
    bool destroyed = false;
    bool ended = false;

    bool told_to_stop() const { return std::ranges::any_of(steerings, &Steering::stop); }
  };

  struct FakeChild : Instance {
    explicit FakeChild(Seen& to) : seen(&to) {}
    ~FakeChild() override {
      seen->destroyed = true;
      seen->sink = nullptr;
    }
    void steer(Steering steering, size_t credit) override {
      seen->steerings.push_back(std::move(steering));
      seen->credit += credit;
    }
    Seen* seen;
  };

  std::unique_ptr<Instance> start(Launch launch, Sink sink) const override {
    return std::make_unique<FakeChild>(
        children.emplace_back(Seen{std::move(launch), std::move(sink)}));
  }

  mutable std::deque<Seen> children;
};

/// A disk that a test can stall or fill.
struct FakeStore : Store {
  void commit(std::vector<Submission> batch, std::function<void(Receipt)> done) override {
    Receipt receipt = Receipt::of(batch);
    for (const Submission& submission : batch) {
      if (!error.empty()) {
        receipt.errors.emplace(submission.attempt.campaign, error);
        continue;
      }
      if (const auto* record = std::get_if<RunRecord>(&submission.pending.entry))
        records.push_back(*record);
      if (const auto* launch = std::get_if<LaunchRecord>(&submission.pending.entry))
        launches.push_back(launch->run);
      receipt.durable.emplace_back(submission.attempt, submission.pending.entry);
    }
    pending = [receipt, done] { done(receipt); };
    if (!stalled)
      std::exchange(pending, nullptr)();
  }

  std::vector<RunRecord> records;
  std::vector<uint64_t> launches;
  std::function<void()> pending;
  bool stalled = false;
  std::string error;
};

struct TestingConfig : caf::actor_system_config {
  TestingConfig() {
    set("scheduler.policy", caf::atom("testing"));
    set("logger.verbosity", caf::atom("quiet"));
  }
};

/// The whole farm on CAF's deterministic scheduler.
struct TestFarm {
  FakeMachine machine;
  FakeStore store;
  std::optional<Ending> ending;
  TestingConfig config;
  caf::actor_system system{config};
  caf::scheduler::test_coordinator& scheduler =
      static_cast<caf::scheduler::test_coordinator&>(system.scheduler());
  AggregatorActor aggregator;
  SupervisorActor supervisor;

  // NOLINTNEXTLINE(bugprone-exception-escape): a throw here should end the tests.
  ~TestFarm() {
    caf::anon_send_exit(supervisor, caf::exit_reason::user_shutdown);
    caf::anon_send_exit(aggregator, caf::exit_reason::user_shutdown);
    store.pending = nullptr;
    scheduler.run();
    scheduler.clock().cancel_all();
    scheduler.run();
    CHECK(system.registry().running() == 0);
    CHECK(std::ranges::all_of(machine.children, &FakeMachine::Seen::destroyed));
  }

  void start(Plan plan, size_t jobs, const std::string& more = {}) {
    const auto experiment = std::make_shared<Experiment>();
    Profile read = profile(more);
    read.target.can.locate_cpus = true;
    experiment->rules = std::make_shared<const ConsoleRules>(std::move(read));
    experiment->machine = SharedMachine(SharedMachine(), &machine);
    const Profile& by = experiment->profile();
    const LiveFigures figures({.stages = by.stage_names(),
                               .gate = by.gate,
                               .plan = plan,
                               .faults = by.fault_descriptions()});
    aggregator = spawn_aggregator(system, {figures});
    supervisor = spawn_supervisor(system, {{{experiment, plan, 1, figures}}, jobs, nullptr, &store},
                                  aggregator, [this](Ending how) { ending = std::move(how); });
    scheduler.run();
  }

  FakeMachine::Seen& child(size_t index) { return machine.children.at(index); }

  void deliver(size_t index, const StreamItem& item) {
    child(index).ended = item.is_last();
    child(index).sink({{item}, item.is_last() ? std::optional(HostConditions{}) : std::nullopt});
    scheduler.run();
  }

  void pass(size_t index) {
    deliver(index, bytes(1s, to_init + "SYSTEM READY\n"));
    CHECK_FALSE(child(index).told_to_stop());
    deliver(index, at(1300ms));
    CHECK(child(index).told_to_stop());
    deliver(index, at(1300ms, StreamItem::Kind::cut));
  }

  void wait(Duration time) {
    scheduler.advance_time(time);
    scheduler.run();
  }

  /// Kills the actor that gets a child's next delivery after so many hops: the run, then its
  /// parser, then its monitor.
  void kill_after(size_t index, size_t hops) {
    child(index).sink({{bytes(1s, to_init)}});
    scheduler.run(hops);
    auto& actor = scheduler.next_job<caf::scheduled_actor>();
    caf::anon_send_exit(caf::actor_cast<caf::actor>(&actor), caf::exit_reason::kill);
    scheduler.run();
  }
};

TEST_CASE_FIXTURE(TestFarm, "the supervisor keeps to -j, and ends once every run is on disk") {
  start({.runs = 3}, 2);
  CHECK(machine.children.size() == 2);
  CHECK(store.launches == std::vector<uint64_t>{1, 2});
  pass(1);
  CHECK(machine.children.size() == 3);
  pass(2);
  store.stalled = true;
  pass(0);
  CHECK_FALSE(ending);
  store.pending();
  scheduler.run();
  CHECK(ending.value().reason == StopReason::finished);
  CHECK(store.records.size() == 3);
}

TEST_CASE_FIXTURE(TestFarm,
                  "a run asks for a tick at its deadline, and only the stream times it out") {
  start({.runs = 1}, 1, "[console]\ngrace = '0s'\nsysrq = false");
  deliver(0, at(0s));
  CHECK(child(0).steerings.back().wake == 5s + 1ns);
  wait(1h);
  CHECK_FALSE(child(0).told_to_stop());
  deliver(0, at(6s));
  CHECK(child(0).steerings.back().orders == std::vector{Order::locate_cpus});
  deliver(0, at(7s));
  CHECK(child(0).told_to_stop());
  deliver(0, at(7s, StreamItem::Kind::cut));
  CHECK(verdict(store.records.at(0).outcome) == "timeout");
}

TEST_CASE_FIXTURE(TestFarm, "an error is tried again with its number and seed, but not for ever") {
  start({.runs = 9}, 1);
  for (size_t attempt = 0; attempt < limits::attempts; ++attempt) {
    CHECK(child(attempt).launch.environment == child(0).launch.environment);
    deliver(attempt, {StreamItem::Kind::host_error, {}, "no such machine"});
    wait(1s);
  }
  CHECK(machine.children.size() == limits::attempts);
  CHECK_HAS(ending.value().given_up.at(0), "no such machine");
}

TEST_CASE_FIXTURE(TestFarm, "a stand that has failed gets ever longer pauses") {
  start({.runs = 1}, 1);
  Duration pause = 100ms;
  for (size_t attempt = 0; attempt <= limits::attempts; ++attempt, pause *= 2) {
    deliver(attempt, {StreamItem::Kind::stand_fault, {}, "no board is free"});
    wait(pause - 1ms);
    CHECK(machine.children.size() == attempt + 1);
    wait(1ms);
  }
  pass(limits::attempts + 1);
  CHECK(ending.value().given_up.empty());
  CHECK(verdict(store.records.back().outcome) == "pass");
}

TEST_CASE_FIXTURE(TestFarm, "the farm survives the death of any actor of a run") {
  start({.runs = 1}, 1);
  size_t hops = 0;
  SUBCASE("the run") {
    hops = 0;
  }
  SUBCASE("the monitor") {
    hops = 2;
  }
  kill_after(0, hops);
  if (!child(0).destroyed)
    deliver(0, at(1s, StreamItem::Kind::cut));
  wait(1s);
  pass(1);
  CHECK(ending.value().reason == StopReason::finished);
  CHECK(verdict(store.records.at(0).outcome) == "error");
  CHECK(verdict(store.records.at(1).outcome) == "pass");
}

TEST_CASE_FIXTURE(TestFarm, "a parser's death is a parser error") {
  start({.runs = 1}, 1);
  kill_after(0, 1);
  CHECK(child(0).told_to_stop());
  deliver(0, at(1s, StreamItem::Kind::cut));
  CHECK(verdict(store.records.at(0).outcome) == "parser_error");
}

TEST_CASE_FIXTURE(TestFarm, "credit returns only once the monitor has seen the bytes") {
  start({.runs = 1}, 1);
  const Delivery flood{{bytes(1s, std::string(Instance::credit_window, 'x'))}};
  child(0).sink(flood);
  scheduler.run(2);
  CHECK(child(0).credit == 0);
  scheduler.run();
  CHECK(child(0).credit == flood.cost());
}

TEST_CASE_FIXTURE(TestFarm,
                  "a stalled disk holds back new runs, and a full one ends the campaign") {
  store.stalled = true;
  start({.runs = 1000}, 1);
  for (size_t index = 0; index < machine.children.size(); ++index)
    pass(index);
  CHECK(machine.children.size() == 64);
  store.stalled = false;
  store.error = "No space left on device";
  store.pending();
  scheduler.run();
  if (!machine.children.back().ended)
    deliver(machine.children.size() - 1, at(1s, StreamItem::Kind::cut));
  CHECK(ending.value().given_up.at(0) == "No space left on device");
}

TEST_CASE_FIXTURE(TestFarm, "an interruption waits a moment, and records what it cuts short") {
  start({.runs = 9}, 2);
  caf::anon_send(supervisor, Ending{StopReason::interrupted});
  scheduler.run();
  pass(0);
  CHECK_FALSE(child(1).told_to_stop());
  wait(250ms);
  CHECK(child(1).told_to_stop());
  deliver(1, at(2s, StreamItem::Kind::cut));
  CHECK(ending.value().reason == StopReason::interrupted);
  CHECK(machine.children.size() == 2);
  CHECK(verdict(store.records.at(0).outcome) == "pass");
  CHECK(store.records.at(1).outcome.is_cut());
}

TEST_CASE_FIXTURE(TestFarm, "a fault needs proof, and the proof does not make the verdict") {
  start({.runs = 2}, 2, "[[fault]]\nname = 'freeze'\nstage = 'init'");
  for (const size_t index : {0, 1}) {
    deliver(index, bytes(1s, to_init));
    CHECK(std::ranges::any_of(child(index).steerings, [](const Steering& steering) {
      return steering.orders == std::vector{Order::freeze};
    }));
    if (index == 0)
      deliver(index, {StreamItem::Kind::notice, {2s}, "frozen"});
    deliver(index, bytes(3s, "SYSTEM READY\n"));
    deliver(index, at(4s));
    deliver(index, at(4s, StreamItem::Kind::cut));
    CHECK(verdict(store.records.at(index).outcome) == "pass");
    CHECK(store.records.at(index).faults.at(0).fired == (index == 0));
  }
}

} // namespace
} // namespace bootfarm
