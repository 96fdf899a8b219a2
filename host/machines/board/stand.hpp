#pragma once

#include <memory>

#include "host/process/background_tool.hpp"
#include "models/profile/target.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {

/// What this process knows of one board. All profiles that name its port share it, and one run at a
/// time uses it.
struct Stand {
  /// The one for this port, which lasts as long as the process.
  static Stand& of(const std::string& port);

  /// False if another farm has the board. The lock is kept until the process ends.
  bool lock();

  std::string port;
  /// The port's name by its place on the bus, since a USB port may return under another number.
  std::string lasting_name;
  /// Since when the board is known to be off.
  std::optional<std::chrono::steady_clock::time_point> off_since;
  /// What it was last flashed with.
  std::string image;
  Fd lock_file;
};

/// A board of one profile, with its hooks found.
struct PreparedBoard {
  Board board;
  Stand* stand = nullptr;
  ProcessSpec power_on;
  ProcessSpec power_off;
  ProcessSpec reset;
  ProcessSpec flash;
  /// The profile lets the guest reset by itself, which can take its port away for a while.
  bool may_reset = false;
  /// What only the start of a boot prints, if the profile has such a marker.
  std::optional<Pattern> first_marker;
  /// Names what `flash` writes.
  std::string image;
};

/// Why a hook has failed; empty if it has not. `name` is its key.
std::string hook_failure(std::string_view name, const BackgroundTool::Result& result,
                         Duration deadline);

} // namespace bootfarm
