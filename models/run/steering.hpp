#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/time.hpp"

namespace bootfarm {

/// Each is confirmed by a notice in the stream.
enum class Order : uint8_t { reset, freeze, report_memory };

/// What the monitor or the injector asks of a live run.
struct Steering {
  std::string keys;
  /// SysRq keys, each to be sent after a serial break.
  std::string sysrq;
  std::vector<Order> orders;
  /// From now on, the share of console bytes to garble.
  double noise = 0;
  /// When the stream should tick if nothing else happens.
  std::optional<Duration> wake;
  /// A deadline has just been missed, so find out whether the child was short of CPU.
  bool measure_wait = false;
  bool stop = false;

  bool operator==(const Steering&) const = default;
};

} // namespace bootfarm
