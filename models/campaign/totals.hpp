#pragma once

#include <cmath>
#include <map>

#include "models/campaign/manifest.hpp"
#include "models/campaign/record.hpp"
#include "models/statistics/pass_rate.hpp"

namespace bootfarm {

/// How one fault fared over a campaign. A run in which it did not fire is neither caught nor
/// missed.
struct FaultCounts {
  uint64_t drawn = 0;
  uint64_t fired = 0;
  /// Fired, and the run failed.
  uint64_t detected = 0;
  /// The detections, by class.
  std::map<FailureClass, uint64_t> classes;
  /// The runs in which it did not fire, by reason.
  std::map<std::string, uint64_t> not_fired;

  uint64_t missed() const { return fired - detected; }

  void add(const FaultResult& result, const Outcome& outcome) {
    ++drawn;
    if (!result.fired) {
      ++not_fired[not_fired.size() < 10 || not_fired.contains(result.reason) ? result.reason
                                                                             : "other reasons"];
      return;
    }
    ++fired;
    if (outcome.verdict == Verdict::fail) {
      ++detected;
      ++classes[outcome.failure_class];
    }
  }
};

/// How a campaign's runs went for its temporal properties.
struct PropertyCounts {
  /// For each property, its runs by result.
  std::vector<std::array<uint64_t, names<PropertyResult>.size()>> runs;
  uint64_t commands_done = 0;
  uint64_t commands_failed = 0;

  explicit PropertyCounts(size_t properties) : runs(properties) {}

  void add(const Outcome& outcome) {
    for (size_t property = 0; property < outcome.properties.size(); ++property)
      ++runs.at(property).at(static_cast<size_t>(outcome.properties[property]));
    commands_done += outcome.steering_done;
    commands_failed += outcome.steering_failures;
  }

  uint64_t of(size_t property, PropertyResult result) const {
    return runs.at(property).at(static_cast<size_t>(result));
  }
};

struct BoardCounts {
  Trials trials;
  uint64_t errors = 0;
  /// The errors since its last verdict, and the latest of them.
  uint64_t errors_in_a_row = 0;
  std::string last_error;

  void add(const Outcome& outcome) {
    if (outcome.verdict == Verdict::error) {
      ++errors;
      ++errors_in_a_row;
      last_error = outcome.signature;
      return;
    }
    errors_in_a_row = 0;
    ++(outcome.verdict == Verdict::pass ? trials.passed : trials.failed);
  }
};

/// One measure, over the runs that became ready.
struct MeasureCounts {
  uint64_t count = 0;
  double sum = 0;
  double latest = NAN;
  double min = NAN;
  double max = NAN;
  /// A failure here is a value past a limit, or none.
  Trials trials;

  void add(const Outcome& outcome, size_t place) {
    const bool has_failed = std::ranges::count(outcome.failed_measures, place) > 0;
    trials.failed += has_failed ? 1 : 0;
    const auto value = place < outcome.measures.size() ? outcome.measures[place] : std::nullopt;
    if (!value || !outcome.reached_last_stage)
      return;
    trials.passed += has_failed ? 0 : 1;
    ++count;
    sum += latest = *value;
    min = std::fmin(min, latest);
    max = std::fmax(max, latest);
  }
};

/// The sums over a campaign's runs that both its report and its live figures show.
struct Totals {
  std::vector<FaultCounts> faults;
  PropertyCounts properties;
  /// By their place in the profile.
  std::vector<Trials> checks;
  std::vector<MeasureCounts> measures;
  std::map<std::string, BoardCounts> boards;
  Duration child_cpu{};
  /// Passes in which a service of systemd could have failed unseen.
  uint64_t services_unchecked = 0;

  explicit Totals(const Manifest& manifest)
      : faults(manifest.faults.size()),
        properties(manifest.properties.size()),
        checks(manifest.checks.size()),
        measures(manifest.measures.size()) {
    for (const std::string& board : manifest.boards)
      boards[board];
  }

  void add(const RunRecord& record) {
    child_cpu += record.host.child_cpu;
    if (!record.board.empty())
      boards[record.board].add(record.outcome);
    if (record.outcome.verdict == Verdict::error)
      return;
    for (size_t check = 0; check < std::min(checks.size(), record.outcome.checks.size()); ++check)
      if (const CheckResult result = record.outcome.checks[check]; result != CheckResult::not_run)
        ++(result == CheckResult::passed ? checks[check].passed : checks[check].failed);
    for (size_t place = 0; place < measures.size(); ++place)
      measures[place].add(record.outcome, place);
    properties.add(record.outcome);
    if (record.outcome.verdict == Verdict::pass && record.outcome.services_unchecked)
      ++services_unchecked;
    for (const FaultResult& result : record.faults)
      faults.at(result.fault).add(result, record.outcome);
  }
};

} // namespace bootfarm
