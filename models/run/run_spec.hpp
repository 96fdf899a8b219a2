#pragma once

#include "models/faults/fault.hpp"
#include "models/statistics/random.hpp"

namespace bootfarm {

/// All that sets one run apart from the others of its profile. It is journalled at the launch, so
/// a replay needs nothing else.
struct RunSpec {
  uint64_t seed = 0;
  std::vector<Fault> faults;
  MachineChanges changes;

  /// The run that this seed draws from a profile's faults.
  static RunSpec draw(const std::vector<Fault>& faults, uint64_t seed) {
    RunSpec spec{seed};
    // Not the run's seed itself, which the guest and the disk budget draw from.
    Random random(~seed);
    for (const Fault& fault : faults)
      if (random.uniform() < fault.probability)
        spec.changes.add(action_of(spec.faults.emplace_back(fault)).changes);
    return spec;
  }

  /// The stages whose markers its faults keep from the parser.
  std::vector<size_t> withheld_markers() const {
    std::vector<size_t> stages;
    for (const Fault& fault : faults)
      if (const auto stage = action_of(fault).withheld_marker)
        stages.push_back(*stage);
    return stages;
  }
};

} // namespace bootfarm
