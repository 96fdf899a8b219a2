#pragma once

#include "host/experiment/experiment.hpp"

namespace bootfarm {

struct GuestProgram {
  std::string file;
  bool is_firmware = false;
  /// Empty if it has no debug information in a file of its own.
  std::string debug_file;
};

/// The program at a path in the guest, or the firmware that the profile boots. Without
/// `debug_file`, one is looked for where a debugger would, in the image and beside the profile.
/// Throws InputError, with the reason alone.
GuestProgram read_guest_program(const Experiment& experiment, const std::string& path,
                                const std::optional<std::string>& debug_file);

} // namespace bootfarm
