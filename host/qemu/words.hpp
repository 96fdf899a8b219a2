#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parsers/qemu/options.hpp"

namespace bootfarm {

/// A finished QEMU command line, to be changed for a fault.
struct QemuWords {
  struct Drive {
    /// Of its value among the words.
    size_t place = 0;
    std::string file;
    /// Given as -hda, -sd or the like, and not as -drive.
    bool is_bare = false;
  };

  std::vector<std::string> words;

  /// The last value of an option, which is the one that counts.
  std::optional<std::string> get(std::string_view option) const;
  void set(std::string_view option, std::string value);

  std::vector<Drive> drives() const;
};

} // namespace bootfarm
