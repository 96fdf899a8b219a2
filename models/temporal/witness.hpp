#pragma once

#include "models/temporal/specification.hpp"

namespace bootfarm {

/// One step on the way to a violation.
struct WitnessStep {
  /// None if the trace has no times.
  std::optional<Duration> time;
  uint64_t line = 0;
  std::string text;
  /// The steps before it that are not shown.
  uint64_t skipped = 0;
};

/// A monitor's latest steps, and the one at which its present obligation began.
class Witness {
public:
  void add(const Moment& moment, Duration now);
  /// After each step: whether the monitor is now waiting for something.
  void note_obligation(bool is_open) {
    origin_ = std::min(origin_, count_ - 1) | (is_open ? 0 : none);
  }

  std::vector<WitnessStep> describe(const Specification& specification) const;

private:
  static constexpr uint64_t none = UINT64_MAX;
  static constexpr uint64_t kept = 8;

  /// Put into words only if it is ever shown.
  struct Entry {
    Record::Kind kind{};
    bool is_timed = true;
    uint32_t id = 0;
    int64_t value = 0;
    Duration time{};
    uint64_t line = 0;
    std::bitset<limits::propositions> propositions;
    Sort sort{};
    std::string subject;
    std::string other;
  };

  static std::string in_words(const Entry& entry, const Specification& specification);

  std::array<Entry, kept> ring_;
  Entry origin_entry_;
  uint64_t count_ = 0;
  uint64_t origin_ = none;
};

/// A line a step, such as "1.250000 s, line 17: task b runs, and preempts a".
std::string witness_lines(const std::vector<WitnessStep>& steps);

} // namespace bootfarm
