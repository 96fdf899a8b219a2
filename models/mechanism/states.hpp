#pragma once

#include <functional>
#include <span>
#include <string>

#include "models/mechanism/state.h"
#include "models/names.hpp"

namespace bootfarm::mechanism {

using State = trace_state;
using States = std::span<const State>;

static_assert(sizeof(State) == 32);

constexpr auto state_names = spellings("UJS", "CJS", "CLS", "BRETS", "ARETS");

enum class ErrorType : uint8_t { none, state_type, return_address, stack_data, return_value };
enum class FailureType : uint8_t { none, abnormal_end, timeout, wrong_output };

/// How a state differs from the golden run's at the same place.
ErrorType error_between(const State& golden, const State& state);

/// How a run ended, as the tracer and the host saw it.
struct RunEnd {
  /// As a shell gives it.
  int status = 0;
  /// It passed its limit of time or of output.
  bool ran_away = false;
  /// A hash of standard output and of the files that it left.
  std::string output;
};

FailureType failure_between(const RunEnd& golden, const RunEnd& ending);

struct FirstError {
  ErrorType type = ErrorType::none;
  /// Its place in the run, from 0, and the address of its instruction.
  uint64_t state = 0;
  uint32_t address = 0;
};

/// Follows a run beside its golden one, up to their first difference.
class ErrorFinder {
public:
  /// Gives the next golden states, and none at their end. They last until the next call.
  using Source = std::function<States()>;

  explicit ErrorFinder(Source golden) : golden_(std::move(golden)) {}

  void add(States states);
  /// A run that ends early has left the golden one's course.
  FirstError finish();
  uint64_t count() const { return count_; }

private:
  bool has_golden();

  Source golden_;
  States ahead_;
  uint64_t count_ = 0;
  FirstError error_;
};

} // namespace bootfarm::mechanism

template <>
inline constexpr auto bootfarm::names<bootfarm::mechanism::ErrorType> =
    spellings("none", "state_type", "return_address", "stack_data", "return_value");
template <>
inline constexpr auto bootfarm::names<bootfarm::mechanism::FailureType> =
    spellings("none", "abnormal_end", "timeout", "wrong_output");
