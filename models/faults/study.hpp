#pragma once

#include "models/campaign/summary.hpp"

namespace bootfarm {

/// One row of a sensitivity study.
struct ScenarioResult {
  /// None for the control.
  std::optional<FaultKind> kind;
  /// With its options; "none" for the control.
  std::string fault;
  Scenario scenario;
  uint64_t runs = 0;
  FaultCounts counts;
  /// Detected, and in a class that this fault should give.
  uint64_t as_expected = 0;
  /// On the chance that a fault which fired is detected.
  double detection_bound = 0;
  std::optional<Distribution> time_to_detection;
  /// All failed runs.
  std::vector<Group> failures;
  /// A run in which it fired, and which passed.
  std::optional<uint64_t> missed_run;
  /// What the gate made of these runs.
  Decision decision{};

  uint64_t failed() const;
  bool is_blind_spot() const;
};

/// Whether a profile catches faults.
struct Study {
  /// The control's.
  Manifest manifest;
  std::vector<ScenarioResult> scenarios;
  bool complete = true;

  /// In any order.
  void add(const Series& series);

  uint64_t false_alarms() const;
  /// Rejects on a blind spot. Inconclusive if nothing fired, or the control failed.
  Decision decision() const;
};

} // namespace bootfarm
