#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "models/finding.hpp"
#include "models/profile/secrets.hpp"
#include "models/run/collected_file.hpp"
#include "models/run/stream.hpp"
#include "models/temporal/record.hpp"
#include "models/verdict.hpp"

namespace bootfarm {
namespace event {

/// Nothing else has happened up to this event's stamp.
struct Tick {
  Duration last_output{};
  bool operator==(const Tick&) const = default;
};

struct FirstMarker {
  bool operator==(const FirstMarker&) const = default;
};

struct StageReached {
  size_t stage = 0;
  /// The stage is optional, and a later one came in its place.
  bool is_skipped = false;
  bool operator==(const StageReached&) const = default;
};

/// The console shows that the boot has failed.
struct Failure {
  FailureClass failure_class{};
  std::string signature;
  std::string excerpt;
  /// A panic that the kernel's report just before it brought about.
  bool follows_report = false;
  /// Nothing has shown yet that this boot has begun.
  bool may_be_leftover = false;
  bool operator==(const Failure&) const = default;
};

struct Found {
  Finding finding;
  bool operator==(const Found&) const = default;
};

/// One line of TAP or KTAP.
struct Tap {
  enum class Kind : uint8_t { start, plan, ok, not_ok, bail_out };
  enum class Directive : uint8_t { none, skip, todo };

  Kind kind{};
  /// The kernel's and the programs' results are separate documents, even when they interleave.
  bool from_kernel = false;
  /// Grows with nesting.
  size_t indent = 0;
  /// Behind "# ", which is how kselftest nests, but may be a mere comment.
  bool commented = false;
  /// A plan's count, or a result's number.
  std::optional<uint64_t> number;
  std::string name;
  Directive directive = Directive::none;
  /// Whether the version line says KTAP.
  bool is_ktap = false;
  /// A dash stands before the name, which prose would not have.
  bool has_dash = false;
  bool operator==(const Tap&) const = default;
};

/// One line of a test framework that does not speak TAP.
struct TestResult {
  enum class Kind : uint8_t { passed, failed, suite_began, suite_ended, suite_failed };

  Kind kind{};
  std::string name;
  bool operator==(const TestResult&) const = default;
};

/// The shell is being asked for systemd's failed services, or has answered.
struct ServicesQuestion {
  bool is_open = false;
  bool operator==(const ServicesQuestion&) const = default;
};

/// A shell check or a probe has its result.
struct CheckEnded {
  /// Its place among the profile's checks, and among the steps of a boot.
  size_t check = 0;
  size_t step = 0;
  /// None if it had not ended by its deadline.
  std::optional<unsigned> status;
  /// The command and its output.
  std::string excerpt;
  std::string last_words;
  /// It stands for a promise that the guest had not made yet, and was not run.
  bool is_skipped = false;
  bool operator==(const CheckEnded&) const = default;
};

/// A measure's pattern has matched.
struct Measured {
  size_t measure = 0;
  /// None if what its group caught is no number.
  std::optional<double> value;
  /// Empty if its command has printed no match, so that what came before no longer counts.
  std::string line;

  bool operator==(const Measured&) const = default;
};

/// The host should run this probe now.
struct ProbeDue {
  size_t probe = 0;
  bool operator==(const ProbeDue&) const = default;
};

/// The boot is done with, and the next of a cycle, or a power cut, should come now.
struct RestartDue {
  bool operator==(const RestartDue&) const = default;
};

/// The guest has printed what makes one of the promises under [powercut].
struct Promised {
  size_t promise = 0;
  bool operator==(const Promised&) const = default;
};

/// The last checks have run, and all has been collected that can be.
struct WrappedUp {
  std::vector<CollectedFile> files;
  bool operator==(const WrappedUp&) const = default;
};

/// Input that the guest should get now.
struct Keys {
  std::string bytes;
  bool operator==(const Keys&) const = default;
};

/// A line that is being typed is a secret.
struct SecretTyped {
  Secret secret;
  bool operator==(const SecretTyped&) const = default;
};

/// The farm was held up for the `lag` of this event's stamp.
struct Held {
  bool operator==(const Held&) const = default;
};

/// The kernel says that it powers off or halts.
struct PowerDown {
  std::string line;
  bool is_allowed = false;
  bool operator==(const PowerDown&) const = default;
};

/// A sign that an injected fault took effect. The monitor never gets one.
struct Proof {
  std::string what;
  bool operator==(const Proof&) const = default;
};

/// An entry of the guest's trace, or a console line that a specification looks for.
struct Traced {
  Record record;
  bool operator==(const Traced&) const = default;
};

/// The stream's last item, and what the console tells of the guest's state by then.
struct End {
  StreamItem::Kind kind = StreamItem::Kind::exit;
  std::string detail;
  bool had_output = false;
  std::string kernel_version;
  /// What init says that it waits for, as a clause.
  std::string awaited;
  /// How the guest turned down what was typed, as a clause.
  std::string refusal;
  std::string blocked_in;
  std::string last_words;
  std::string excerpt;
  /// The last that the child said on standard error, fit for a signature.
  std::string child_words;
  /// The source is QEMU, which ends by itself only when the guest powers off or resets.
  bool is_machine = false;
  /// A kernel had started, and not yet its init.
  bool before_init = false;
  /// Systemd ran, and a service could have failed unseen.
  bool services_unchecked = false;
  bool operator==(const End&) const = default;
};

/// Another boot has begun. Unless that is planned, the readiness machine decides whether it is a
/// failure.
struct Reset {
  struct Plan {
    /// The stage with which the stages begin again. None if the awaited one stays.
    std::optional<size_t> first_stage;
    bool operator==(const Plan&) const = default;
  };

  /// What showed it, and the last lines before.
  std::string how;
  std::string excerpt;
  /// Zero if the reset is only announced, and the next boot has yet to speak.
  uint64_t first_line = 0;
  /// What would have ended the stream before that line.
  End before;
  bool may_be_leftover = false;
  std::optional<Plan> plan;
  bool operator==(const Reset&) const = default;
};

/// The boot begins at this event's line, and what came before was left of the boot before it.
struct Leftover {
  /// That one shut down in order.
  bool is_orderly = false;
  End before;
  bool operator==(const Leftover&) const = default;
};

/// The log's clock was set, so later times are only lower bounds.
struct ClockSet {
  bool operator==(const ClockSet&) const = default;
};

} // namespace event

/// What the parser tells the monitor.
struct Event {
  Stamp stamp;
  uint64_t line = 0;
  std::variant<event::Tick, event::FirstMarker, event::StageReached, event::Failure, event::Found,
               event::Tap, event::CheckEnded, event::Keys, event::Proof, event::Traced,
               event::SecretTyped, event::Held, event::PowerDown, event::Reset, event::End,
               event::TestResult, event::ServicesQuestion, event::Leftover, event::ClockSet,
               event::ProbeDue, event::RestartDue, event::Promised, event::WrappedUp,
               event::Measured>
      what;

  bool operator==(const Event&) const = default;
};

using Events = std::vector<Event>;

template <class... Kinds>
bool is_any(const Event& event) {
  return (std::holds_alternative<Kinds>(event.what) || ...);
}

/// The step that an event completes, if any. Only the parser counts them.
inline std::optional<size_t> step_done(const Event& event) {
  if (const auto* reached = std::get_if<event::StageReached>(&event.what))
    return reached->stage;
  const auto* ended = std::get_if<event::CheckEnded>(&event.what);
  return ended != nullptr ? std::optional(ended->step) : std::nullopt;
}

/// What the parser makes of a piece of the stream.
struct Parsed {
  Events events;
  /// How far the stream has come. The events stay behind while the parser holds a line back.
  Duration now{};
  /// When the parser next needs a tick.
  std::optional<Duration> wake;
};

} // namespace bootfarm
