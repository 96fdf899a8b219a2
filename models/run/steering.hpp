#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/machine.hpp"
#include "models/profile/secrets.hpp"
#include "models/time.hpp"

namespace bootfarm {

/// What the monitor or the injector asks of a live run.
struct Steering {
  std::string keys;
  /// SysRq keys, each to be sent after a serial break.
  std::string sysrq;
  std::vector<Order> orders;
  /// The probe to run on the host.
  std::optional<size_t> probe;
  /// To be put into the stream, as the data of a `wrap_up`.
  std::string wrap_up;
  /// From now on, the share of console bytes to garble.
  double noise = 0;
  /// When the stream should tick if nothing else happens.
  std::optional<Duration> wake;
  /// One of these has just happened, so find out whether the child was short of CPU.
  bool missed_deadline = false;
  bool reached_last_stage = false;
  bool stop = false;
  /// With `stop`: even if a debugger could still use the machine.
  bool hurry = false;
  /// The guest is ready, and is only listened to from here on.
  bool only_listens = false;
  /// To be kept out of the stored console.
  std::vector<Secret> secrets;

  /// Takes on what `other` asks for, after its own.
  void add(const Steering& other) {
    keys += other.keys;
    sysrq += other.sysrq;
    probe = probe ? probe : other.probe;
    wrap_up += other.wrap_up;
    orders.insert(orders.end(), other.orders.begin(), other.orders.end());
    if (other.wake && (!wake || *other.wake < *wake))
      wake = other.wake;
  }

  bool operator==(const Steering&) const = default;
};

} // namespace bootfarm
