#pragma once

#include "models/advice.hpp"
#include "models/profile/profile.hpp"
#include "models/run/outcome.hpp"

namespace bootfarm {

/// What the host can tell of a target's files.
struct ImageFacts {
  const Architecture* kernel_arch = nullptr;
  uint64_t kernel_bytes = 0;
  uint64_t initrd_bytes = 0;
};

/// The usual traps that show without a boot.
std::vector<Advice> inspect_profile(const Profile& profile, const ImageFacts& facts);

/// The traps that a boot shows in its console's `lines`.
std::vector<Advice> inspect_boot(const Profile& profile, const Outcome& outcome,
                                 const std::vector<std::string>& lines);

} // namespace bootfarm
