#pragma once

#include <cstdint>
#include <variant>

#include "models/run/outcome.hpp"
#include "models/run/run_spec.hpp"

namespace bootfarm {

/// How the host fared during one run.
struct HostConditions {
  /// The one-minute load average, per core.
  float load = 0;
  /// How long the child was ready to run and had no core: until a timeout, or else for a QEMU on
  /// the host's clock until its last stage.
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

/// How one launch of a run ended. A run may take several, and a `Tally` says which one counts.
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
  /// A hash of the console with its times, on the guest clock or of a saved log. Else 0.
  uint64_t execution = 0;
  /// From launch until the farm ended the child, or that ended by itself.
  Duration lasted{};
  /// It was judged from a file. One with the `execution` of another is then a copy of it.
  bool from_log = false;
  /// The name of the board that it ran on, if any.
  std::string board;
  /// An earlier run had the same. It is not stored, since it depends on what is read with it.
  bool is_repeat = false;
};

/// A run is being launched. If no `RunRecord` follows, the farm was killed meanwhile.
struct LaunchRecord {
  uint64_t run = 0;
  Duration at{};
  /// A farm that lives will have made another entry by then.
  Duration next_entry{};
  /// The run goes the same way each time, so cutting it short hides nothing.
  bool is_repeatable = false;
  RunSpec spec;
};

/// The farm was alive at this time, which tells how old its launches were if it is killed.
struct PulseRecord {
  Duration at{};
  Duration next_entry{};
};

/// A stretch of a journal that cannot be read. It is found there, and never written.
struct Damage {
  /// The most verdicts that it can have held.
  uint64_t verdicts = 0;
};

enum class StopReason : uint8_t { finished, interrupted, time_limit, host_error, killed };

/// Closes one stretch of work on a campaign. For a killed farm, the next one writes it.
struct StopRecord {
  StopReason reason{};
  Duration at{};
  Duration farm_cpu{};
  std::string message;
  /// The furthest place that had a verdict, so that the loss of the last runs shows.
  uint64_t furthest = 0;
};

/// Journals store the index, so new kinds go before `Damage`.
using JournalEntry = std::variant<RunRecord, StopRecord, LaunchRecord, PulseRecord, Damage>;

} // namespace bootfarm
