#pragma once

#include <stdexcept>

namespace bootfarm {

/// The user's input is at fault (exit 2). The message says where, and what to do.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One whose message has its file and line already, so that no caller adds them again.
struct LocatedError : InputError {
  using InputError::InputError;
};

/// A fault cannot be injected into this target. The message is the reason alone.
struct FaultNotInjectable : InputError {
  using InputError::InputError;
};

/// A boot that the work depends on has failed (exit 1).
struct GuestFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The host could not do the work (exit 4).
struct HostError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A signal has stopped the work (exit 130).
struct Interrupted : std::exception {};

} // namespace bootfarm
