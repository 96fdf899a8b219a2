#pragma once

#include "models/campaign/series.hpp"
#include "models/powercut/cut_plan.hpp"
#include "models/powercut/recording.hpp"

namespace bootfarm {

/// The result of a `powercut`, or of its shards together.
struct CutStudy {
  const Series& series;
  /// With the findings of all shards, whose folders are paths that the user can give.
  CutPlan plan;
  /// Empty for live cuts, and if there is an obstacle.
  Recording recording;

  uint64_t tested() const { return series.everything().finished(); }
  uint64_t failed() const { return series.everything().trials.failed; }
  uint64_t flushes() const {
    return std::ranges::count_if(recording.flushes, [&](const Recording::Flush& flush) {
      return flush.at >= recording.begin;
    });
  }
  /// Every state that a cut can leave of the recording has been booted.
  bool is_exhaustive() const { return plan.choice.is_counted && tested() == plan.choice.states; }

  Gaps gaps() const;
  Decision decision() const;
  /// The smallest that is known of a group: its best finding, or else one of its runs as it is.
  CutFinding smallest_of(const Group& group) const;
};

} // namespace bootfarm
