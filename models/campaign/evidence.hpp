#pragma once

// The one account of what a result rests on. No command exits with 0 but through `earned`.

#include "models/campaign/counts.hpp"

namespace bootfarm {

/// What a series offers to whoever judges it.
struct Evidence {
  /// The runs that bounds may use: an unbroken stretch in launch order.
  Counts counted;
  /// The counted runs and any later ones. A failure is one wherever it falls.
  Counts seen;
  Method method = Method::anytime;
  /// No more runs are due.
  bool complete = false;
  /// The most verdicts that damage to a journal may have taken. Each may have been any failure.
  uint64_t lost = 0;
  /// Runs that were launched, and have no verdict yet.
  uint64_t unfinished = 0;
  uint64_t launches_cut = 0;
  /// Unless the user has allowed for them.
  uint64_t missing_shards = 0;

  Evidence& operator+=(const Evidence& part);

  /// The launches that have no verdict, and count against an accept.
  uint64_t doubts() const { return seen.doubts + lost; }
  /// `runs`, with every doubt taken against the image, and no pass that is a copy.
  Trials at_worst(const Counts& runs) const;
};

/// What is missing from the evidence, each in words that say what to do.
using Gaps = std::vector<std::string>;

/// The gaps that no number of passes makes up for.
Gaps gaps_in(const Gate& gate, const Evidence& evidence);

/// The further gaps for a judge that has no bound to allow for a short series or a doubt.
Gaps strict_gaps(const Evidence& evidence);

/// A gap for each property that had to be exercised, and was not. `exercised` counts by property.
Gaps idle_properties(const Gate& gate, const std::vector<uint64_t>& exercised);

/// A gap never hides a reject, and always stands in the way of an accept.
inline Decision earned(Decision claimed, const Gaps& gaps) {
  return gaps.empty() ? claimed : std::max(claimed, Decision::inconclusive);
}

} // namespace bootfarm
