#pragma once

#include <optional>

#include "models/time.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {

/// What the kernel puts before a message: level, time and caller, as in "<6>[ 1.5][  T1] ".
struct KernelPrefix {
  Span span;
  std::optional<Duration> time;
};

/// The first one at or after `from`. Inside a line, only the kernel's exact form of time counts.
std::optional<KernelPrefix> find_kernel_prefix(std::string_view line, size_t from = 0);

/// The function that a line of a kernel stack or register dump names, on any architecture. None
/// for the machinery that reports, schedules, locks or copies, which any bug passes through.
std::optional<std::string> telling_function(std::string_view message);

/// The kernel's answer to the SysRq that crashes it.
inline bool is_sysrq_crash(std::string_view message) {
  return message.ends_with("Trigger a crash");
}

/// Reads the kernel's answers to the SysRq keys that the farm sends after a timeout.
struct BlockedTasks {
  /// A saved log shows such a probe by these alone. Other words of SysRq belong to an ordinary
  /// boot.
  static bool begins_probe(std::string_view message);
  /// `message` is the line's `text` without its prefix.
  void observe(std::string_view text, std::string_view message);

  /// Where the first blocked task waits, and its stack.
  std::string function;
  std::string stack;
  bool is_in_task = false;
};

} // namespace bootfarm
