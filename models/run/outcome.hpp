#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/finding.hpp"
#include "models/profile/secrets.hpp"
#include "models/run/collected_file.hpp"
#include "models/temporal/vocabulary.hpp"
#include "models/time.hpp"
#include "models/verdict.hpp"

namespace bootfarm {

/// In a cycle, a check has passed only if it did so in every boot that ran it.
enum class CheckResult : uint8_t { not_run, passed, failed };
template <>
inline constexpr auto names<CheckResult> = spellings("not run", "passed", "failed");

/// The judgement of one run.
struct Outcome {
  Verdict verdict = Verdict::error;
  /// Only a failure has one.
  FailureClass failure_class{};
  /// Names a failure; for an error, it is the host's message.
  std::string signature;
  std::string excerpt;
  /// The console line that decided; 0 for none.
  uint64_t line = 0;

  /// From launch to the last stage for a pass, and else to the verdict.
  Duration time{};
  /// False when `time` is only a lower bound.
  bool time_exact = true;
  /// From the first marker to the last check, or to a failure.
  std::optional<Duration> observed;
  /// From launch to each stage reached before the verdict. For a cycle that passed, they are the
  /// first boot's.
  std::vector<Duration> stage_times;
  bool reached_last_stage = false;
  /// The stages whose time is only a lower bound.
  std::vector<size_t> untimed_stages;
  /// The optional stages that did not come. Each has the time of the stage before.
  std::vector<size_t> skipped_stages;
  /// How long after its deadline a stage that timed out did come.
  std::optional<Duration> late_by;
  /// The longest time for which the farm could not watch the console.
  Duration host_lag{};

  /// The boot that the verdict fell in, from 1.
  uint64_t boot = 1;
  /// The console line with which each boot after the first begins.
  std::vector<uint64_t> boot_lines;
  /// By their place in the profile.
  std::vector<CheckResult> checks;
  /// Likewise. None for one that was not printed.
  std::vector<std::optional<double>> measures;
  /// The measures that were missing or past a limit.
  std::vector<size_t> failed_measures;
  std::vector<CollectedFile> collected;
  /// The known bugs that showed, by their place in the profile.
  std::vector<size_t> known;
  /// The failure is a known bug's, so the run tells nothing of new ones and is no trial.
  bool ended_by_known = false;

  /// By their place in the profile.
  std::vector<PropertyResult> properties;
  /// For each property that was never exercised, why not.
  std::vector<std::string> idle_reasons;
  /// From each steering command's cause to its acknowledgement, up to a limit.
  std::vector<Duration> steering_delays;
  uint64_t steering_done = 0;
  /// Commands that the guest refused or did not answer.
  uint64_t steering_failures = 0;

  bool had_output = false;
  /// Systemd ran, and a service could have failed unseen.
  bool services_unchecked = false;
  std::string kernel_version;
  std::vector<Finding> findings;
  /// The classes of the panics and forbidden messages that came after the first cause.
  std::vector<FailureClass> later_classes;
  /// What the machine's own job gave, for the workflow that asked for it.
  std::string result;
  ErrorCause error_cause = ErrorCause::unproven;
  /// Never stored. Their texts are dropped as soon as the run's own are masked.
  std::vector<Secret> secrets;

  /// A longer hold of the farm leaves a time too vague for any statistic.
  static constexpr Duration tolerable_lag = 1s;

  static constexpr std::string_view services_warning =
      "systemd's services were not checked, and one that crashes prints nothing; log in to a "
      "shell, or boot with systemd.journald.forward_to_console=1";

  bool is_timed() const { return time_exact && host_lag <= tolerable_lag; }
  /// The launch was cut short, at `time` or when the farm stopped it, and has no verdict.
  bool is_cut() const { return verdict == Verdict::error && error_cause >= ErrorCause::stopped; }
  std::optional<size_t> last_stage() const {
    return stage_times.empty() ? std::nullopt : std::optional(stage_times.size() - 1);
  }
};

} // namespace bootfarm
