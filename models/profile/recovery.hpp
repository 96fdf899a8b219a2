#pragma once

#include "models/profile/profile.hpp"

namespace bootfarm {

/// How a profile's power is cut.
enum class CutMethod : uint8_t {
  none,
  /// Each run boots from the disks that a cut could leave.
  recorded,
  /// Each run goes through the profile's stages, loses its power, and boots again.
  live,
};
template <>
inline constexpr auto names<CutMethod> = spellings("none", "recorded", "live");

/// The profile of the runs that test a recovery. Its checks are those under `verify`, and then one
/// for each promise. `profile` must have a [powercut].
Profile recovery_profile(Profile profile, CutMethod method);

} // namespace bootfarm
