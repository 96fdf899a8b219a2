#pragma once

#include "models/campaign/evidence.hpp"

namespace bootfarm {

/// Cheap enough to follow every run.
Decision decide(const Gate& gate, const Evidence& evidence);

/// Whether the doubts alone rule an accept out, however many runs pass.
bool is_hopeless(const Gate& gate, const Evidence& evidence);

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
