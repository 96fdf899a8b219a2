#pragma once

#include "host/files.hpp"
#include "models/profile/target.hpp"
#include "models/text.hpp"

namespace bootfarm {

/// A target as the user describes it to `init`.
struct TargetDescription {
  /// A QEMU line, or a qemuboot.conf.
  Words source;
  std::optional<std::string> kernel;
  std::optional<std::string> initrd;
  Words disks;
  std::optional<std::string> dtb;
  std::optional<std::string> bios;
  std::optional<std::string> append;
  std::optional<std::string> arch;
  std::optional<std::string> memory;
  /// For a board. Each hook is a line of words, with quotes as a shell has them.
  std::optional<std::string> serial;
  std::optional<std::string> baud;
  std::optional<std::string> power_on;
  std::optional<std::string> power_off;
  std::optional<std::string> flash;
};

/// Completes the target from its files, with paths for a profile in `folder`.
Target target_for_init(const TargetDescription& given, const fs::path& folder);

} // namespace bootfarm
