#pragma once

#include <map>

#include "models/campaign/record.hpp"

namespace bootfarm {

/// How one fault fared over a campaign. A run in which it did not fire is neither caught nor
/// missed.
struct FaultCounts {
  uint64_t drawn = 0;
  uint64_t fired = 0;
  /// Fired, and the run failed.
  uint64_t detected = 0;
  /// Of those, by class.
  std::map<FailureClass, uint64_t> classes;
  /// The others, by reason.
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

} // namespace bootfarm
