#pragma once

#include <cstdint>

#include "models/names.hpp"

namespace bootfarm {

/// Of one run. An error is the host's fault, and no trial.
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
};

template <>
inline constexpr auto names<FailureClass> = spellings("timeout", "panic", "reboot",
                                                      "missing_marker", "check_failed",
                                                      "parser_error", "forbidden_message",
                                                      "property_violation");

/// Of a series of runs. Among several, the greatest sets the exit code.
enum class Decision : uint8_t { accept, inconclusive, reject };

template <>
inline constexpr auto names<Decision> = spellings("accept", "inconclusive", "reject");

} // namespace bootfarm
