#pragma once

#include "models/powercut/crash_states.hpp"

#include <set>

namespace bootfarm {

/// How a state's boot went, beside the failure that is being shrunk.
enum class ShrinkResult : uint8_t { passed, failed_alike, failed_otherwise };

struct Shrunk {
  CrashState state;
  /// If it has lost and torn nothing: the fewest writes after which the device recovers again.
  std::optional<uint64_t> mended_at;
  bool is_smallest = true;
};

/// Finds the fewest lost writes with which a state still fails alike. If that is none, it finds the
/// write after which the device fails, and the one after which it recovers again. `passed` has
/// numbers of writes that are known to pass with none lost. `boot` gets a few states at a time.
Shrunk shrink(const CrashStates& states, const CrashState& failed, const std::set<uint64_t>& passed,
              const std::function<std::vector<ShrinkResult>(const std::vector<CrashState>&)>& boot);

} // namespace bootfarm
