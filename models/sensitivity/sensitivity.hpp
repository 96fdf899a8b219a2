#pragma once

#include "models/campaign/summary.hpp"

namespace bootfarm {

/// One row of a sensitivity study.
struct ScenarioResult {
  /// Null for the control.
  const FaultType* type = nullptr;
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
  /// The runs that passed in spite of the fault, or before it could strike.
  uint64_t missed() const;
  bool is_blind_spot() const;
  /// Failed runs by class and last stage.
  std::map<std::pair<std::string_view, std::optional<size_t>>, size_t> matrix() const;
  bool is_control() const { return type == nullptr; }
};

/// Whether a profile catches faults.
struct Sensitivity {
  /// The control's.
  Manifest manifest;
  std::vector<ScenarioResult> scenarios;
  bool complete = true;
  /// What the campaigns lack, each by itself.
  Gaps gaps_of_parts;
  Duration elapsed{};

  /// In any order.
  void add(const Series& series);

  uint64_t false_alarms() const;
  /// The first dose of the sweep, in the order given, from which the gate rejects every one.
  std::optional<std::string> noticed_from() const;
  size_t idle_faults() const;
  Gaps gaps() const;
  /// Rejects on a blind spot. Inconclusive if the control failed, or the evidence has a gap.
  Decision decision() const;
};

} // namespace bootfarm
