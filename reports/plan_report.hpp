#pragma once

#include "models/profile/gate.hpp"

namespace bootfarm {

/// What `plan` is asked.
struct PlanQuestion {
  /// With a p_min.
  Gate gate;
  /// How many failures to allow for, beside the usual few.
  std::optional<uint64_t> failures;
  std::optional<uint64_t> runs;
  /// If `runs` comes from a time budget: that, and the measured pace.
  std::optional<Duration> budget;
  double runs_per_hour = 0;
  std::optional<double> failure_rate;
};

std::string text_report(const PlanQuestion& question);
std::string json_report(const PlanQuestion& question);

} // namespace bootfarm
