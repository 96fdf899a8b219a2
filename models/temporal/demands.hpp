#pragma once

#include "models/temporal/terms.hpp"

namespace bootfarm {

/// At each step where `opens` holds, `goal` is due within `allowance`.
struct Deadline {
  TermId opens = 0;
  TermId goal = 0;
  Duration allowance{};
  /// It is demanded outright, so its time runs from the start and not from the first step.
  bool from_start = false;
};

/// A formula taken apart by when it demands what. Of the deadlines that one occurrence opens, only
/// the oldest can be missed first, so each needs one clock and the automata need none.
struct Demands {
  /// With "eventually" for each deadline.
  TermId untimed = 0;
  /// For a trace's end, where a deadline that is not yet due is not held against it.
  TermId at_end = 0;
  std::vector<Deadline> deadlines;
  /// The premises. If there are some and none ever holds, the property was never exercised.
  std::vector<TermId> triggers;
};

/// Throws InputError for a deadline that the formula does not demand outright or on a premise.
Demands find_demands(Terms& terms, TermId formula);

} // namespace bootfarm
