#pragma once

#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// Level, time and caller. Inside a line, only the kernel's exact form of time counts.
std::optional<MessagePrefix> find_kernel_prefix(std::string_view line, size_t from = 0);

/// Reads a report line by line, on any architecture, for the first function that belongs to the
/// bug: none of the machinery that reports, schedules, locks or copies, which any bug passes
/// through, and none of an interrupt that only found it.
class KernelStack {
public:
  KernelStack(FindingKind kind, bool starts_at_headline)
      : kind_(kind), is_headline_(starts_at_headline) {}

  std::optional<std::string> operator()(std::string_view message);

private:
  std::string_view function_in(std::string_view message);

  FindingKind kind_;
  bool is_headline_;
  /// The frames that follow belong to a timer's interrupt, or to some other stack.
  bool is_in_tick_ = false;
  bool is_in_aside_ = false;
};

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
