#pragma once

#include "models/bisect/options.hpp"
#include "models/bisect/search.hpp"
#include "models/campaign/evidence.hpp"

namespace bootfarm {

/// What a bisection has found so far.
struct BisectFindings {
  struct Step {
    size_t number = 0;
    std::string folder;
    size_t revision = 0;
    /// A run counts as failed if it shows what is hunted.
    Trials trials;
  };

  struct Signature {
    uint64_t count = 0;
    /// The first run that showed it.
    std::string folder;
    uint64_t run = 0;
  };

  BisectOptions options;
  std::string folder;
  /// The last step's, which tells the profile and the host.
  Manifest manifest;
  BisectResult result;
  /// What counts as slow, in seconds or in a measure's unit. In a hunt for a slowdown, none means
  /// that the ends are alike.
  std::optional<double> threshold;
  /// The bad end's measure lies below the threshold.
  bool hunts_fall = false;
  uint64_t boots = 0;
  size_t builds = 0;
  /// With the steps that only timed the ends, which are not in `weighed`.
  size_t steps = 0;
  std::vector<Step> weighed;
  std::vector<size_t> skipped;
  /// What keeps a result that has a culprit from standing.
  Gaps gaps;
  std::map<std::string, Signature> signatures;
  Duration elapsed{};

  Decision decision() const {
    return earned(
        result.kind == BisectResult::Kind::found ? Decision::accept : Decision::inconclusive, gaps);
  }
};

} // namespace bootfarm
