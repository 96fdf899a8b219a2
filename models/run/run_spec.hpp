#pragma once

#include "models/faults/fault.hpp"
#include "models/run/crash_state.hpp"
#include "models/statistics/random.hpp"

namespace bootfarm {

/// The part of a `RunSpec` that bears on how its console is read.
struct RunTerms {
  /// The stages whose markers a fault keeps from the parser.
  std::vector<size_t> withheld;
  /// The promises that were made before the run began.
  std::vector<size_t> promises;
  std::optional<Duration> cut_after;
};

/// All that sets one run apart from the others of its profile. It is journalled at the launch, so
/// a replay needs nothing else.
struct RunSpec {
  uint64_t seed = 0;
  std::vector<Fault> faults;
  MachineChanges changes;
  /// The disks start as a power cut has left them.
  std::optional<CrashState> state;
  /// The power is cut this long after the stage under `powercut.from` is first awaited.
  std::optional<Duration> cut_after;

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

  RunTerms terms() const {
    RunTerms terms{.promises = state ? state->promises : std::vector<size_t>{},
                   .cut_after = cut_after};
    for (const Fault& fault : faults)
      if (const auto stage = action_of(fault).withheld_marker)
        terms.withheld.push_back(*stage);
    return terms;
  }
};

} // namespace bootfarm
