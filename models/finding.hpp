#pragma once

#include <cstdint>
#include <string>

#include "models/names.hpp"

namespace bootfarm {

enum class FindingKind : uint8_t {
  panic,
  oops,
  bug,
  warning,
  kasan,
  ubsan,
  kfence,
  lockdep,
  soft_lockup,
  hard_lockup,
  hung_task,
  rcu_stall,
  oom,
  unit_failed,
  dependency_failed,
  ordering_cycle,
  emergency,
  forbidden,
  rule,
  fatal,
  crash,
  fs_error,
  io_error,
  allocation,
  interrupt,
};

template <>
inline constexpr auto names<FindingKind> =
    spellings("panic", "oops", "bug", "warning", "kasan", "ubsan", "kfence", "lockdep",
              "soft_lockup", "hard_lockup", "hung_task", "rcu_stall", "oom", "unit_failed",
              "dependency_failed", "ordering_cycle", "emergency", "forbidden", "rule", "fatal",
              "crash", "fs_error", "io_error", "allocation", "interrupt");

/// The others are only recorded, unless a profile lists them in `console.fail_on`.
constexpr bool fails_by_default(FindingKind kind) {
  using enum FindingKind;
  return kind != warning && kind != lockdep && kind != oom && kind != io_error &&
         kind != allocation && kind != interrupt;
}

/// The kernel's death is a `panic`, and that of firmware or an RTOS is `fatal`. Both have one
/// class.
constexpr bool is_death(FindingKind kind) {
  return kind == FindingKind::panic || kind == FindingKind::fatal;
}

/// Trouble that the guest reported on its console.
struct Finding {
  FindingKind kind{};
  uint64_t line = 0;
  /// Free of addresses, PIDs and times, so that one bug has one signature.
  std::string signature;
  std::string excerpt;

  bool operator==(const Finding&) const = default;
};

} // namespace bootfarm
