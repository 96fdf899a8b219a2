#pragma once

// Every actor's interface.
//
//              supervisor ◄──────────────────────────────── aggregator
//               │      ▲ └──► journal ──once durable──────────▲
//               ▼      │
// machine ◄──► run ────┴─► parser ──► monitor ──► run
//                              └────► injector ──► run

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/typed_actor.hpp>

#include "actors/farm.hpp"
#include "models/run/event.hpp"

namespace bootfarm {

/// A piece of a run's stream. Its `credit` returns to the machine once the monitor has seen it,
/// which bounds the mailboxes on the way.
struct Chunk {
  Stream items;
  size_t credit = 0;
};

struct ParsedChunk {
  Parsed parsed;
  size_t credit = 0;
};

struct Reaction {
  Steering steering;
  size_t credit = 0;
};

struct ParserDied {
  Stamp stamp;
};

struct Counted {
  size_t submissions = 0;
  size_t runs = 0;
  std::vector<RunAttempt> to_retry;
  /// Runs that were cut short, or that did not outlast a launch that was.
  std::vector<RunAttempt> to_repeat;
  /// For each campaign that had a run, whether its --until-decided has its answer.
  std::map<size_t, bool> decided;
  std::map<size_t, std::string> errors;
};

struct OnlyListens {};

enum class Alarm : uint8_t { pulse, last_call };

struct Activity {
  size_t campaign = 0;
  size_t runs = 0;
};

struct AskFigures {};

struct AskConsole {
  size_t campaign = 0;
  ConsoleQuestion question;
};

/// From a user who has been handed a console. Without keys, the user leaves.
struct UserKeys {
  std::optional<std::string> keys;
};

using RunActor = caf::typed_actor<
    // From the machine: the next piece of the stream.
    caf::reacts_to<Delivery>,
    // From the monitor or the injector: what to do with the machine. The supervisor stops a run
    // with one too.
    caf::reacts_to<Reaction>,
    // From the monitor, once the stream has ended.
    caf::reacts_to<Outcome>,
    // From the injector, likewise.
    caf::reacts_to<std::vector<FaultResult>>,
    // From outside, through the supervisor: the console so far.
    caf::replies_to<AskConsole>::with<LiveConsole>,
    // From the terminal of `replay --shell`.
    caf::reacts_to<UserKeys>>;

using ParserActor = caf::typed_actor<
    // From the run.
    caf::reacts_to<Chunk>>;

using MonitorActor = caf::typed_actor<
    // From the parser.
    caf::reacts_to<ParsedChunk>,
    // From the run: no more events will come.
    caf::reacts_to<ParserDied>>;

using InjectorActor = caf::typed_actor<
    // From the parser: the run's state events, and the proofs, which the monitor does not get.
    caf::reacts_to<Events>>;

using JournalActor = caf::typed_actor<
    // From the supervisor: entries to record.
    caf::reacts_to<std::vector<Submission>>,
    // From the store: the last batch is on disk.
    caf::reacts_to<Receipt>>;

using AggregatorActor = caf::typed_actor<
    // From the journal, on the supervisor's behalf.
    caf::replies_to<Receipt>::with<Counted>,
    // From the supervisor: how many runs a campaign has in flight.
    caf::reacts_to<Activity>,
    // From the terminal and the metrics: the figures of each campaign.
    caf::replies_to<AskFigures>::with<std::vector<LiveFigures>>>;

using SupervisorActor = caf::typed_actor<
    // From a run, as it ends.
    caf::reacts_to<Submission>,
    // From a run: its guest is ready, so the next need not wait for it.
    caf::reacts_to<OnlyListens>,
    // From itself: a pulse may be due, or a stop has waited long enough.
    caf::reacts_to<Alarm>,
    // From the aggregator.
    caf::reacts_to<Counted>,
    // From itself: a run that the host spoiled has waited long enough for another try.
    caf::reacts_to<RunAttempt>,
    // From outside: the console of a run that is under way.
    caf::replies_to<AskConsole>::with<LiveConsole>,
    // From outside: stop early, for this reason.
    caf::reacts_to<Ending>>;

} // namespace bootfarm

// Messages never leave the process, so none needs to be serialised.
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::Activity)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::Alarm)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::AskConsole)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::AskFigures)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::Chunk)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::Counted)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::Delivery)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::Ending)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::Events)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::LiveConsole)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::OnlyListens)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::Outcome)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::ParsedChunk)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::ParserDied)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::Reaction)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::Receipt)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::Submission)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::RunAttempt)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bootfarm::UserKeys)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(std::vector<bootfarm::FaultResult>)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(std::vector<bootfarm::LiveFigures>)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(std::vector<bootfarm::Submission>)

namespace bootfarm {

using Rules = std::shared_ptr<const ConsoleRules>;

/// What a run is to do. `launched` is on the campaign's clock.
struct Assignment {
  RunAttempt attempt;
  RunSpec spec;
  Duration launched{};
  SharedExperiment experiment;
  EventLoop* loop = nullptr;
  std::string board;
  bool keeps_disks = false;
};

RunActor spawn_run(caf::actor_system& system, Assignment assignment, SupervisorActor supervisor);
/// Without faults there is no injector.
ParserActor spawn_parser(caf::actor_system& system, Rules rules, MonitorActor monitor,
                         RunTerms terms, InjectorActor injector);
InjectorActor spawn_injector(caf::actor_system& system, Rules rules,
                             const std::vector<Fault>& faults, RunActor run);
MonitorActor spawn_monitor(caf::actor_system& system, Rules rules, RunActor run);
JournalActor spawn_journal(caf::actor_system& system, Store& store, AggregatorActor aggregator,
                           SupervisorActor supervisor);
AggregatorActor spawn_aggregator(caf::actor_system& system, std::vector<LiveFigures> figures);

/// Starts a campaign. `ended` is called once, when no run is left and all are on disk.
SupervisorActor spawn_supervisor(caf::actor_system& system, FarmSetup setup,
                                 AggregatorActor aggregator, std::function<void(Ending)> ended);

} // namespace bootfarm
