#pragma once

#include "models/powercut/crash_states.hpp"
#include "models/powercut/cut_plan.hpp"

namespace bootfarm {

/// Every distinct state if there are at most `most`, and else those where bugs are likeliest. The
/// likeliest come first.
CutChoice choose_cuts(const CrashStates& states, uint64_t most, uint64_t seed);

/// Live cuts: one at a random moment in each of `count` equal stretches of `length`.
CutChoice choose_moments(Duration length, uint64_t count, uint64_t seed);

/// The earliest that a cut can leave this state, from when `powercut.from` was awaited.
Duration time_of(const Recording& recording, const CrashState& state);

} // namespace bootfarm
