#pragma once

#include "models/temporal/checker.hpp"
#include "workflows/campaign/observer.hpp"

namespace bootfarm {

struct TraceOptions {
  std::string path;
  /// The one property is a formula over the trace's propositions.
  bool is_formula = false;
  /// Where feedback commands go, if anywhere.
  std::optional<std::string> steer;
  /// Comes after each step, with its number and line. Both are 0 for a console's event, and at the
  /// end.
  std::function<void(Checker&, uint64_t step, uint64_t line)> on_step;
  /// All that has arrived has been checked.
  std::function<void()> on_caught_up;
};

/// Feeds a trace to `checker` as it arrives.
Decision check_trace(const TraceOptions& options, const ConsoleRules& rules, Checker& checker,
                     Observer& observer);

} // namespace bootfarm
