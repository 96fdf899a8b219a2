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
#include "models/profile/measure.hpp"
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
  /// A shell line. Its stage has one marker, which is that line's report of status 0.
  std::string run;
  /// The marker counts only after the fewest resets, and one past the most is a failure.
  unsigned fewest_resets = 0;
  unsigned most_resets = 0;
  /// Passed over while this stage is awaited. With resets, even a panic is.
  std::vector<std::string> allow;
  /// It belongs to the first boot of a cycle, and to no recovery from a power cut.
  bool once = false;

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
  /// It only prints a measure, so its status does not count, and no report lists it.
  bool is_for_measure = false;
};

/// Run on the host after the shell checks, until it exits with 0.
struct Probe {
  std::string name;
  std::vector<std::string> command;
};

struct Checks {
  std::vector<std::string> require;
  std::vector<std::string> ignore;
  std::vector<ShellCheck> commands;
  std::vector<Probe> probes;
  /// For each command and each probe.
  Duration deadline = 30s;
  /// The profile has no [checks], only measures with commands.
  bool is_implied = false;
};

/// A run goes through its stages and checks several times, on the same disks.
struct Cycle {
  enum class By : uint8_t { reset, power, send };

  unsigned boots = 1;
  By by = By::reset;
  std::string send;
  /// From the end of one boot to the reset.
  Duration deadline = 2min;
};
template <>
inline constexpr auto names<Cycle::By> = spellings("reset", "power", "send");

/// What is brought out of a guest after its verdict.
struct Collect {
  bool is_always = false;
  /// A file is a command that prints it, named by its path.
  std::vector<ShellCheck> commands;
};

struct PowerCut {
  /// Once the guest has printed `after`, `check` has to hold at every later cut.
  struct Promise {
    std::string after;
    std::string check;
  };

  /// Writes count from when this stage is awaited.
  size_t from = 0;
  /// The most that a recovery may take.
  unsigned resets = 0;
  bool tears_superblocks = false;
  std::vector<ShellCheck> verify;
  std::vector<Promise> durable;
};

struct Profile {
  std::string name;
  Target target;
  std::vector<Stage> stages;
  std::vector<Rule> rules;
  ConsolePolicy console;
  std::optional<Checks> checks;
  std::vector<Measure> measures;
  Cycle cycle;
  Collect collect;
  std::optional<PowerCut> power_cut;
  /// In a profile that `recovery_profile` has made, the first stage after the cut.
  std::optional<size_t> recovery;
  /// Null without [monitor].
  std::shared_ptr<const Specification> specification;
  Gate gate;
  /// With their defaults filled in.
  std::vector<Fault> faults;
  /// The stage that every run starts after.
  std::optional<size_t> checkpoint;

  /// Where each key of [target] was written, such as "gateway.toml:4"; "" gives the table itself.
  std::map<std::string, std::string> origins;

  /// For each key of [target], and each "probe NAME", that a base in another folder gave: that
  /// folder.
  std::map<std::string, std::string> base_folders;

  std::string origin(const std::string& target_key) const;
  /// What the key's paths are relative to, from the profile's own folder.
  std::string base_folder(const std::string& key) const {
    return base_folders.contains(key) ? base_folders.at(key) : "";
  }
  std::vector<std::string> stage_names() const;
  std::vector<std::string> property_names() const;
  /// Whether its properties send commands to the guest.
  bool steers() const;
  std::vector<std::string> fault_descriptions() const;
  /// Moves the deadlines by the time that the faults add on purpose.
  void allow_for_faults();
  std::string checkpoint_name() const { return checkpoint ? stages.at(*checkpoint).name : ""; }
  /// While `stage` is awaited, so is each up to this one, the first that is not optional.
  /// `is_again` is for a later boot of a cycle or a recovery, which leaves out the `once` stages.
  size_t last_awaited(size_t stage, bool is_again = false) const;
  /// The first step from this one on that such a boot has.
  size_t step_from(size_t step, bool is_again) const;
  /// Whether a run may go on after a reset.
  bool plans_resets() const;
  /// The same, for a reset that the guest brings about.
  bool resets_itself() const;
  /// Whether the kernel's command line is ours, and has crashes and the journal shown on the
  /// console.
  bool asks_for_daemon_reports() const;
  /// A boot's steps are its stages, then its shell checks, and then its probes.
  size_t steps() const { return stages.size() + shell_checks() + probes(); }
  size_t probes() const { return checks ? checks->probes.size() : 0; }
  /// The checks that reports list: the shell's, the probes, and then the required results.
  std::vector<std::string> check_names() const;
  /// A step that follows the stages, by its place among those.
  const std::string& step_name(size_t check) const;
  bool is_for_measure(size_t check) const {
    return check < shell_checks() && checks.value().commands[check].is_for_measure;
  }
  /// For a console that is judged afterwards, where a measure's output is all that counts.
  void drop_measure_commands();
  Duration check_deadline() const { return checks ? checks->deadline : Checks{}.deadline; }
  /// Whether the farm may type at the guest.
  bool types() const;
  size_t shell_checks() const { return checks ? checks->commands.size() : 0; }
};

/// The named parts of an experiment. The fingerprint is their hash.
using FingerprintParts = std::map<std::string, std::string>;

/// The parts that decide a run's verdict. The gate is not among them: it judges the series.
FingerprintParts judging_parts(const Profile& profile);

/// The names of the parts that differ.
std::vector<std::string> differences(const FingerprintParts& left, const FingerprintParts& right);

} // namespace bootfarm
