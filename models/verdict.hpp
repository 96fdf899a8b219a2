#pragma once

#include <cstdint>

#include "models/names.hpp"

namespace bootfarm {

/// How one run ended. An error is the host's fault, and is not counted.
enum class Verdict : uint8_t { pass, fail, error };

template <>
inline constexpr auto names<Verdict> = spellings("pass", "fail", "error");

enum class FailureClass : uint8_t {
  timeout,
  panic,
  reboot,
  missing_marker,
  check_failed,
  parser_error,
  forbidden_message,
  property_violation,
  power_off,
};

template <>
inline constexpr auto names<FailureClass> =
    spellings("timeout", "panic", "reboot", "missing_marker", "check_failed", "parser_error",
              "forbidden_message", "property_violation", "power_off");

/// Why a launch ended without a pass or a failure. Journals store the values.
enum class ErrorCause : uint8_t {
  /// Nothing shows that the guest is innocent, so an accept has to hold with it as a failure.
  unproven,
  /// The host's proven fault, such as a full disk or a program that cannot start.
  host,
  /// The command said, by its exit status, that the stand failed.
  stand,
  /// The farm was stopped while it ran.
  stopped,
  /// The farm was held up, and so cannot tell whether a deadline was met.
  unwatched,
};

template <>
inline constexpr auto names<ErrorCause> =
    spellings("unproven", "host", "stand", "stopped", "unwatched");

/// What a series of runs has earned. Among several, the greatest sets the exit code.
enum class Decision : uint8_t { accept, inconclusive, reject };

template <>
inline constexpr auto names<Decision> = spellings("accept", "inconclusive", "reject");

} // namespace bootfarm
