#pragma once

#include "host/files.hpp"
#include "models/profile/profile.hpp"

namespace bootfarm {

/// Where a guest wrote a secret that was typed at it. The recording has zeros there.
struct SecretPlace {
  uint64_t offset = 0;
  /// The secret is this line of that stage's `send`.
  size_t stage = 0;
  size_t line = 0;
};

/// Copies a recording's data without what these stages type.
std::vector<SecretPlace> copy_without_secrets(const Fd& data, const fs::path& copy,
                                              const std::vector<Stage>& stages,
                                              const std::vector<size_t>& secret_stages);

/// A scratch copy with the secrets back in their places.
Fd copy_with_secrets(const fs::path& data, const std::vector<SecretPlace>& places,
                     const std::vector<Stage>& stages);

} // namespace bootfarm
