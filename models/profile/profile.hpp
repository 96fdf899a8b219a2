#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/faults/fault.hpp"
#include "models/finding.hpp"
#include "models/limits.hpp"
#include "models/profile/gate.hpp"
#include "models/profile/target.hpp"

namespace bootfarm {

struct Specification;

struct Stage {
  std::string name;
  /// All must appear, in any order.
  std::vector<std::string> markers;
  /// From the stage before; the first from launch.
  Duration deadline{};
  /// Forbidden while this stage is awaited.
  std::vector<std::string> forbid;
  /// Typed once this stage is reached.
  std::string send;
  /// False when the guest does not echo, so that `send` is typed once and unverified.
  bool echo = true;
  /// The environment variable whose value, with Enter, is this stage's `send`.
  std::string send_env;
  /// A later stage's marker may come first.
  bool optional = false;
  /// `send` is typed again at this interval, until the next stage.
  std::optional<Duration> repeat;

  bool types() const { return !send.empty() || !send_env.empty(); }
};

/// Names a failure by a pattern.
struct Rule {
  std::string name;
  std::string pattern;
  FailureClass failure_class = FailureClass::forbidden_message;
  /// Applies only while this stage is awaited.
  std::optional<size_t> stage;
};

struct ConsolePolicy {
  std::vector<std::string> forbid;
  std::vector<std::string> allow;
  std::vector<FindingKind> fail_on;
  size_t max_bytes = limits::default_console_bytes;
  /// How long to keep listening after ready. Without it, until the console falls silent.
  std::optional<Duration> settle;
  /// How long to keep listening after a missed deadline; by default it follows the deadline.
  std::optional<Duration> grace;
  bool sysrq = true;
  /// Have systemd tell the console of failed services, or else ask it.
  bool services = true;
  /// Ends a run as a timeout. It is for `init`, which knows no marker yet to wait for.
  std::optional<Duration> longest_silence;

  /// Whether the profile asks that the guest stay up for a while.
  bool settles() const { return settle > Duration{}; }
};

/// Typed into the guest's shell after the last stage; passes with exit status 0.
struct ShellCheck {
  std::string name;
  std::string command;
};

struct Checks {
  std::vector<std::string> require;
  std::vector<std::string> ignore;
  std::vector<ShellCheck> commands;
  /// For each command.
  Duration deadline = 30s;
};

struct Profile {
  std::string name;
  Target target;
  std::vector<Stage> stages;
  std::vector<Rule> rules;
  ConsolePolicy console;
  std::optional<Checks> checks;
  /// Null without [monitor].
  std::shared_ptr<const Specification> specification;
  Gate gate;
  /// With their defaults filled in.
  std::vector<Fault> faults;
  /// The stage that every run starts after.
  std::optional<size_t> checkpoint;

  /// Where each key of [target] was written, such as "gateway.toml:4"; "" gives the table itself.
  std::map<std::string, std::string> origins;

  std::string origin(const std::string& target_key) const;
  std::vector<std::string> stage_names() const;
  std::vector<std::string> property_names() const;
  /// Whether its properties send commands to the guest.
  bool steers() const;
  std::vector<std::string> fault_descriptions() const;
  std::string checkpoint_name() const { return checkpoint ? stages.at(*checkpoint).name : ""; }
  /// While `stage` is awaited, so is each up to this one, the first that is not optional.
  size_t last_awaited(size_t stage) const;
  /// Whether the kernel's command line is ours, and has the journal copied to the console.
  bool forwards_journal() const;
  /// A run's steps are its stages, and then its shell checks.
  size_t steps() const { return stages.size() + shell_checks(); }
  size_t shell_checks() const { return checks ? checks->commands.size() : 0; }
};

/// The named parts of an experiment. The fingerprint is their hash.
using FingerprintParts = std::map<std::string, std::string>;

/// The parts that decide a run's verdict. The gate is not among them: it judges the series.
FingerprintParts judging_parts(const Profile& profile);

/// The names of the parts that differ.
std::vector<std::string> differences(const FingerprintParts& left, const FingerprintParts& right);

} // namespace bootfarm
