#pragma once

#include "models/campaign/counts.hpp"

namespace bootfarm {

/// What a series offers to its gate.
struct Evidence {
  /// The runs that bounds may use: an unbroken stretch in launch order.
  Counts counted;
  /// Those and any later ones. A failure that the gate rules out is one wherever it falls.
  Counts seen;
  Method method = Method::anytime;
  /// No more runs are due.
  bool complete = false;
  /// A part of a journal was unreadable.
  bool damaged = false;
};

/// Cheap enough to follow every run.
Decision decide(const Gate& gate, const Evidence& evidence);

/// Why: the conditions that brought the decision about, in words.
std::vector<std::string> reasons(const Gate& gate, const Evidence& evidence);

/// The shortest series with this many failures that could be accepted, if no more passes than those
/// in `lateness` are late. None without a p_min.
std::optional<uint64_t> runs_needed(const Gate& gate, uint64_t failures, Method method,
                                    const std::vector<Counts::Timeliness>& lateness = {});

/// A probability to the digits that matter. A lower bound is never rounded up past `threshold`,
/// nor an upper bound down.
std::string format_probability(double p, std::optional<double> threshold = std::nullopt);

/// "95%", "99.9%".
std::string format_percent(double share);

} // namespace bootfarm
