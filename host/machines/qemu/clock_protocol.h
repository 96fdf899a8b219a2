// What the farm and the clock library inside QEMU say to each other, over QEMU's standard input and
// output. The library reports and then waits for orders, with the guest's time held.

#pragma once

#include <stdint.h>

enum clock_message {
  // To the farm.
  clock_output,
  /// To a `clock_monitor` order.
  clock_answer,
  clock_frozen,
  /// The guest waits for orders.
  clock_waiting,
  clock_ended,

  // To the library.
  clock_keys,
  clock_sysrq,
  /// A command for QEMU's human monitor.
  clock_monitor,
  /// Never run the guest again, and let time pass as asked.
  clock_freeze,
  /// Report no more.
  clock_let_go,
  /// The last order: go on, and report again by `time_ns`.
  clock_resume,
};

/// `size` bytes follow.
struct clock_frame {
  int64_t time_ns;
  uint32_t message;
  uint32_t size;
};
