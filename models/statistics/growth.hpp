#pragma once

#include <optional>
#include <vector>

namespace bootfarm {

/// Jelinski and Moranda's model: each fault that is left fails at the rate `phi`, and each failure
/// removes one.
struct Growth {
  double faults = 0;
  double phi = 0;
  /// Never below 0.
  double faults_left = 0;
  /// None if no fault is left.
  std::optional<double> next_time;
};

/// The maximum-likelihood fit to times between failures. None unless they grow beyond chance.
std::optional<Growth> fit_growth(const std::vector<double>& times);

} // namespace bootfarm
