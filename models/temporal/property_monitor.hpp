#pragma once

#include "models/temporal/witness.hpp"

namespace bootfarm {

/// One property along one trace, for one object if it holds for each.
class PropertyMonitor {
public:
  struct Due {
    Duration at = Duration::max();
    Duration allowance{};
  };

  PropertyMonitor(const Property& property, double bound, Duration born);

  /// Whether the record was a step.
  bool step(const Moment& moment, Duration now);
  /// The earliest of the deadlines that are running.
  Due due() const;
  /// After a violation or a missed deadline.
  void fail();

  Truth verdict() const {
    return has_failed_ ? Truth::no : property_->endless.states[endless_].verdict;
  }
  /// The verdict if the trace ends here.
  bool holds_at_end() const {
    return (verdict() == Truth::open ? property_->finite.states[finite_].verdict : verdict()) ==
           Truth::yes;
  }
  /// Call it before `fail`, if a deadline was missed. The first such is followed up.
  void note_missed();
  struct Missed {
    Due due;
    uint32_t goal = 0;
    /// When what it waited for did come.
    std::optional<Duration> met_at;
  };
  const std::optional<Missed>& missed() const { return missed_; }

  bool has_failed() const { return has_failed_; }
  bool was_triggered() const { return was_triggered_; }
  double bound() const { return signals_.bound(); }
  const Witness& witness() const { return witness_; }

private:
  struct Clock {
    uint32_t opens = 0;
    uint32_t goal = 0;
    Due due;
  };

  const Property* property_;
  Signals signals_;
  std::vector<Clock> clocks_;
  std::vector<uint32_t> triggers_;
  uint32_t endless_ = 0;
  uint32_t finite_ = 0;
  std::optional<Missed> missed_;
  bool has_failed_ = false;
  bool was_triggered_ = false;
  Witness witness_;
};

} // namespace bootfarm
