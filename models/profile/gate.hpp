#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/time.hpp"
#include "models/verdict.hpp"

namespace bootfarm {

/// `p95 = "20s"`: at least 95% of the passed runs are ready within 20 s.
struct TimeLimit {
  unsigned percent = 95;
  Duration within{};

  double share() const { return percent / 100.0; }
  bool operator==(const TimeLimit&) const = default;
};

/// A bug that is being worked on, and is counted apart so that it cannot hide others.
struct KnownBug {
  /// A part of the failure's signature, as plain text.
  std::string signature;
  std::string ticket;
  /// The share of runs in which it may show.
  double rate = 0;

  bool operator==(const KnownBug&) const = default;
};

/// How much worse than another a series may be, and still be no regression.
struct Tolerance {
  /// A drop in the pass probability.
  std::optional<double> pass_rate;
  /// A growth of time, as a share.
  std::optional<double> time;

  bool operator==(const Tolerance&) const = default;
};

/// What a series has to show in order to be accepted.
struct Gate {
  std::optional<double> p_min;
  double confidence = 0.95;
  std::vector<TimeLimit> time_limits;
  std::optional<uint64_t> max_failures;
  std::vector<FailureClass> never;
  std::vector<KnownBug> known;
  /// For `compare` alone.
  Tolerance tolerance;
  /// The temporal properties, in the profile's order. Each has to be exercised in some run, unless
  /// it is optional.
  std::vector<std::string> properties;
  std::vector<std::string> optional_properties;

  bool operator==(const Gate&) const = default;
};

} // namespace bootfarm
