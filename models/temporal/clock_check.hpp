#pragma once

#include <map>
#include <optional>

#include "models/temporal/record.hpp"

namespace bootfarm {

/// Tells whether a firmware's counter is a clock. One that stands still would meet every deadline.
class ClockCheck {
public:
  void add(const Record& record) {
    if (fault_ || record.kind == Record::Kind::start || record.kind > Record::Kind::acknowledge ||
        !record.is_timed)
      return;
    if (record.ran_backwards)
      fault_ =
          "the firmware's counter runs backwards; bootfarm_counter() has to count up, "
          "through all 32 bits";
    if (record.time > latest_.value_or(record.time)) {
      has_advanced_ = true;
      still_records_ = 0;
      still_delays_.clear();
    }
    latest_ = record.time;
    const bool slept_in_no_time =
        record.kind == Record::Kind::delay && ++still_delays_[record.id] > most_still_delays;
    if (++still_records_ > most_still_records || slept_in_no_time)
      fault_ = stands_still;
  }

  void finish() {
    if (!fault_ && !has_advanced_ && still_records_ > 1)
      fault_ = stands_still;
  }

  const std::optional<std::string>& fault() const { return fault_; }

private:
  static constexpr const char* stands_still =
      "the firmware's counter stands still; use a timer for bootfarm_counter(), since QEMU has no "
      "DWT->CYCCNT";
  // A counter of ticks gives many events one time, but not a task's next periods.
  static constexpr unsigned most_still_records = 1000;
  static constexpr unsigned most_still_delays = 2;

  std::optional<Duration> latest_;
  bool has_advanced_ = false;
  unsigned still_records_ = 0;
  std::map<uint32_t, unsigned> still_delays_;
  std::optional<std::string> fault_;
};

} // namespace bootfarm
