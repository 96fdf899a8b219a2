#pragma once

#include "models/profile/profile.hpp"
#include "models/run/outcome.hpp"

namespace bootfarm {

struct Advice {
  enum class Level : uint8_t { ok, warning, problem };

  Level level = Level::ok;
  std::string topic;
  /// What was found, and what to do.
  std::string text;
};

template <>
inline constexpr auto names<Advice::Level> = spellings("ok", "warning", "problem");

/// What the host can tell of a target's files.
struct ImageFacts {
  std::optional<Arch> kernel_arch;
  uint64_t kernel_bytes = 0;
  uint64_t initrd_bytes = 0;
  /// The name of the machine's first serial port.
  std::string_view console;
};

/// The usual traps that show without a boot.
std::vector<Advice> inspect_profile(const Profile& profile, const ImageFacts& facts);

/// Those that a boot shows. `lines` are its console's.
std::vector<Advice> inspect_boot(const Profile& profile, const ImageFacts& facts,
                                 const Outcome& outcome, const std::vector<std::string>& lines);

} // namespace bootfarm
