#pragma once

#include <cstdint>

#include "models/faults/fault.hpp"
#include "models/run/outcome.hpp"

namespace bootfarm {

/// How the host fared during one run.
struct HostConditions {
  /// The one-minute load average, per core.
  float load = 0;
  /// How long the child was ready to run and had no core. Measured for timeouts only.
  Duration cpu_wait{};
  Duration suspended{};
  Duration child_cpu{};
  /// QEMU's resident memory at its highest. It is not stored.
  uint64_t peak_bytes = 0;
};

/// Where a run's console lies in the campaign's console file. Empty if it was not kept.
struct ConsoleExtent {
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// One attempt at a run. A run has any number of errors, and at most one other verdict.
struct RunRecord {
  /// From 1, in launch order.
  uint64_t run = 0;
  uint64_t seed = 0;
  /// On the campaign's clock, which stands still between a stop and a resume.
  Duration launched{};
  Duration ended{};
  Outcome outcome;
  HostConditions host;
  ConsoleExtent console;
  std::vector<FaultResult> faults;
  /// On the guest clock, a hash of the console with its times. Else 0.
  uint64_t execution = 0;
  /// An earlier run had the same. It is not stored, since it depends on what is read with it.
  bool is_repeat = false;
};

enum class StopReason : uint8_t { finished, interrupted, time_limit, host_error };

/// Closes one stretch of work on a campaign. A killed farm leaves none.
struct StopRecord {
  StopReason reason{};
  Duration at{};
  Duration farm_cpu{};
  std::string message;
  /// The furthest place that had a verdict, so that the loss of the last runs shows.
  uint64_t furthest = 0;
};

} // namespace bootfarm
