#pragma once

#include <array>

#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// Notices an input that is rebuilt while a campaign runs.
class InputWatch {
public:
  /// Hashes a file, and watches it from before that.
  Input add(std::string role, std::string path);
  /// For a file that is no part of the fingerprint, and so must not be written at all.
  void add_unhashed(std::string role, std::string path);

  /// True if a file was rewritten with the same content since the last call, so that runs in
  /// flight may have read half of it. Throws HostError if the content differs.
  bool was_rewritten();

private:
  struct Identity {
    /// Its inode, size and modification time.
    std::array<int64_t, 4> content{};
    /// Its links, mode and owners, which move the change time as a write does.
    std::array<int64_t, 4> attributes{};
    /// A build can set the modification time back, and not this.
    std::array<int64_t, 2> changed{};

    bool operator==(const Identity&) const = default;
  };

  static Identity identify(const std::string& path);

  std::vector<std::pair<Input, Identity>> watched_;
};

} // namespace bootfarm
