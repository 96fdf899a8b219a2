#pragma once

#include <cstdint>
#include <string>

namespace bootfarm {

/// What reports show of a file or a command under [collect]. All of it is in the run's stream.
struct CollectedFile {
  std::string name;
  /// Its last lines.
  std::string excerpt;
  /// It was longer than the limit, or the guest stopped answering.
  bool is_cut = false;
  bool operator==(const CollectedFile&) const = default;
};

} // namespace bootfarm
