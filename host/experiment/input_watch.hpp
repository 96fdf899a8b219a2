#pragma once

#include <array>

#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// Notices an input that is rebuilt while a campaign runs.
class InputWatch {
public:
  /// Hashes a file, and watches it from before that.
  Input add(std::string role, std::string path);
  /// For a file that is no part of the fingerprint, and so must not be touched at all.
  void add_unhashed(std::string role, std::string path);

  /// True if a file was rewritten with the same content since the last call, so that runs in
  /// flight may have read half of it. Throws HostError if the content differs.
  bool was_rewritten();

private:
  using Identity = std::array<int64_t, 4>;
  static Identity identify(const std::string& path);

  std::vector<std::pair<Input, Identity>> watched_;
};

} // namespace bootfarm
