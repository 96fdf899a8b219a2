#include "models/comparison/host_load.hpp"

#include <cmath>

namespace bootfarm {

bool is_load_unequal(std::optional<double> base_wait, std::optional<double> candidate_wait) {
  // Two campaigns on one quiet host differ by less.
  constexpr double least_difference = 0.01;
  return std::abs(candidate_wait.value_or(0) - base_wait.value_or(0)) > least_difference;
}

bool allow_for_load(Assessment& found, const Assessment& without_waits) {
  for (size_t place = 0; Change & time : found.times)
    time.regression &= without_waits.times.at(place++).regression;
  if (found.slow_tail && without_waits.slow_tail)
    found.slow_tail->regression &= without_waits.slow_tail->regression;
  if (found.decision == Decision::reject ? found.has_regression()
                                         : found.decision == without_waits.decision)
    return false;
  // More runs may still bring the two to one accept.
  if (found.decision == Decision::inconclusive && without_waits.decision == Decision::accept)
    return false;
  found.decision = Decision::inconclusive;
  found.runs_to_tell.reset();
  return true;
}

} // namespace bootfarm
