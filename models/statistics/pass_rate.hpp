#pragma once

#include <cstdint>
#include <optional>

#include "models/names.hpp"

namespace bootfarm {

enum class Method : uint8_t {
  /// Exact, for a number of runs fixed beforehand.
  clopper_pearson,
  /// A beta mixture of likelihood ratios, valid however the stopping time was chosen.
  anytime,
};

template <>
inline constexpr auto names<Method> = spellings("clopper-pearson", "anytime");

struct Trials {
  uint64_t passed = 0;
  uint64_t failed = 0;

  uint64_t total() const { return passed + failed; }
  Trials swapped() const { return {failed, passed}; }
};

/// One-sided bounds on the probability of a pass.
double lower_bound(Trials trials, double confidence, Method method);
double upper_bound(Trials trials, double confidence, Method method);

/// Whether the lower bound reaches `p`. Far cheaper than the bound, so it can follow every run.
bool shows_at_least(Trials trials, double p, double confidence, Method method);

/// Whether the upper bound is below `p`.
bool shows_below(Trials trials, double p, double confidence, Method method);

/// The shortest series with this many failures whose lower bound reaches `p`; none if it would be
/// past the limit on runs.
std::optional<uint64_t> runs_needed(double p, uint64_t failures, double confidence, Method method);

/// The chance that `runs` runs show a failure of this rate at least once.
double chance_to_see(double failure_rate, uint64_t runs);

} // namespace bootfarm
