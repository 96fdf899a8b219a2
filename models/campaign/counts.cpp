#include "models/campaign/counts.hpp"

#include <algorithm>

namespace bootfarm {

void Counts::add(const Gate& gate, const Outcome& outcome, bool is_repeat) {
  if (outcome.verdict == Verdict::error) {
    ++errors;
    errors_after_output += outcome.had_output ? 1 : 0;
    return;
  }
  repeats += is_repeat ? 1 : 0;
  for (const size_t bug : outcome.known)
    ++known.at(bug);
  if (outcome.ended_by_known) {
    ++set_apart;
  } else if (outcome.verdict == Verdict::fail) {
    ++trials.failed;
    ++classes.at(static_cast<size_t>(outcome.failure_class));
    // Most panics follow an oops, which gives the run its class.
    if (outcome.failure_class != FailureClass::panic &&
        std::ranges::count(outcome.findings, FindingKind::panic, &Finding::kind) > 0)
      ++classes.at(static_cast<size_t>(FailureClass::panic));
  } else {
    ++trials.passed;
    for (size_t i = 0; i < timeliness.size(); ++i) {
      if (outcome.time > gate.time_limits[i].within)
        ++timeliness[i].over;
      else
        ++(outcome.time_exact ? timeliness[i].within : timeliness[i].unknown);
    }
  }
}

Counts& Counts::operator+=(const Counts& other) {
  trials.passed += other.trials.passed;
  trials.failed += other.trials.failed;
  set_apart += other.set_apart;
  repeats += other.repeats;
  errors += other.errors;
  errors_after_output += other.errors_after_output;
  for (size_t i = 0; i < classes.size(); ++i)
    classes.at(i) += other.classes.at(i);
  for (size_t i = 0; i < known.size(); ++i)
    known[i] += other.known.at(i);
  for (size_t i = 0; i < timeliness.size(); ++i) {
    timeliness[i].within += other.timeliness.at(i).within;
    timeliness[i].over += other.timeliness.at(i).over;
    timeliness[i].unknown += other.timeliness.at(i).unknown;
  }
  return *this;
}

} // namespace bootfarm
