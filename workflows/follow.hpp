#pragma once

#include <filesystem>
#include <functional>

#include "models/run/stream.hpp"

namespace bootfarm {

struct ConsoleFollower {
  /// A run, or another try at one, begins.
  std::function<void(uint64_t run)> begin;
  std::function<void(const StreamItem&)> take;
};

/// Passes on one run's console as it comes, or without a `run` one after another until the campaign
/// ends. Throws InputError if there is nothing to follow.
void follow_consoles(const std::filesystem::path& path, std::optional<uint64_t> run,
                     const ConsoleFollower& follower);

} // namespace bootfarm
