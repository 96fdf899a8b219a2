#pragma once

#include "models/run/outcome.hpp"

namespace bootfarm {

/// How a campaign's runs went for its temporal properties.
struct PropertyCounts {
  /// For each property, its runs by result.
  std::vector<std::array<uint64_t, names<PropertyResult>.size()>> runs;
  uint64_t commands_done = 0;
  uint64_t commands_failed = 0;

  explicit PropertyCounts(size_t properties) : runs(properties) {}

  void add(const Outcome& outcome) {
    if (outcome.verdict == Verdict::error)
      return;
    for (size_t property = 0; property < outcome.properties.size(); ++property)
      ++runs.at(property).at(static_cast<size_t>(outcome.properties[property]));
    commands_done += outcome.steering_done;
    commands_failed += outcome.steering_failures;
  }

  uint64_t of(size_t property, PropertyResult result) const {
    return runs.at(property).at(static_cast<size_t>(result));
  }
};

} // namespace bootfarm
