#pragma once

#include <array>

#include "models/profile/gate.hpp"
#include "models/run/outcome.hpp"
#include "models/statistics/pass_rate.hpp"

namespace bootfarm {

/// All that a gate needs to know of some runs.
struct Counts {
  /// The passed runs, against one time limit.
  struct Timeliness {
    uint64_t within = 0;
    uint64_t over = 0;
    /// Their logs do not say.
    uint64_t unknown = 0;
  };

  Trials trials;
  /// Ended by a known bug.
  uint64_t set_apart = 0;
  /// Runs whose execution was that of another.
  uint64_t repeats = 0;
  uint64_t errors = 0;
  /// The guest may have caused these, so an accept must survive counting them as failures.
  uint64_t errors_after_output = 0;
  /// For `gate.never`. A failed run that went on to panic counts as that too.
  std::array<uint64_t, names<FailureClass>.size()> classes{};
  std::vector<Timeliness> timeliness;
  std::vector<uint64_t> known;

  explicit Counts(const Gate& gate = {})
      : timeliness(gate.time_limits.size()), known(gate.known.size()) {}

  void add(const Gate& gate, const Outcome& outcome, bool is_repeat = false);
  Counts& operator+=(const Counts& other);

  uint64_t finished() const { return trials.total() + set_apart; }
  uint64_t distinct() const { return finished() - repeats; }
};

} // namespace bootfarm
