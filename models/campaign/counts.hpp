#pragma once

#include <array>

#include "models/campaign/record.hpp"
#include "models/profile/gate.hpp"
#include "models/statistics/pass_rate.hpp"

namespace bootfarm {

/// All that a gate needs to know of some runs.
struct Counts {
  /// The runs against one time limit. A failed one is never within it, and is over it if it was
  /// still booting by then.
  struct Timeliness {
    uint64_t within = 0;
    uint64_t over = 0;
    /// Their logs do not say, or a deadline ended them first.
    uint64_t unknown = 0;
  };

  Trials trials;
  /// Ended by a known bug.
  uint64_t set_apart = 0;
  /// Runs whose execution was that of another.
  uint64_t repeats = 0;
  /// Passes that were judged from the same log as another, and so cannot help an accept.
  uint64_t copies = 0;
  uint64_t errors = 0;
  /// The errors for which a command blamed the stand.
  uint64_t stand_errors = 0;
  /// Launches without a verdict that the guest may have caused. An accept has to hold with them
  /// counted as failures.
  uint64_t doubts = 0;
  /// For `gate.never`. A failed run that went on to panic counts as that too.
  std::array<uint64_t, names<FailureClass>.size()> classes{};
  std::vector<Timeliness> timeliness;
  std::vector<uint64_t> known;
  /// For each property, the runs that exercised it.
  std::vector<uint64_t> exercised;

  explicit Counts(const Gate& gate = {})
      : timeliness(gate.time_limits.size()),
        known(gate.known.size()),
        exercised(gate.properties.size()) {}

  void add(const Gate& gate, const RunRecord& record);
  Counts& operator+=(const Counts& other);

  uint64_t finished() const { return trials.total() + set_apart; }
  uint64_t distinct() const { return finished() - repeats; }
};

} // namespace bootfarm
