#pragma once

#include "models/profile/measure.hpp"
#include "models/run/outcome.hpp"

namespace bootfarm {

/// One boot of a saved console, judged.
struct JudgedLog {
  std::string file;
  Outcome outcome;
  /// Over the whole boot, also past the verdict.
  std::vector<Finding> findings;
  /// How many findings came past the limit.
  uint64_t findings_left_out = 0;
  std::vector<std::string> properties;
  /// From 1.
  uint64_t boot = 1;
  bool is_one_of_several = false;
  std::vector<Measure> measures;
};

} // namespace bootfarm
