#pragma once

#include <functional>

#include "models/profile/target.hpp"

namespace bootfarm {

/// Says how a file is named on the command line: by its path for a run, or by its role for the
/// fingerprint.
class FileNamer {
public:
  virtual ~FileNamer() = default;

  /// `key` is the profile's, for messages.
  virtual std::string name(const std::string& role, const std::string& key,
                           const std::string& typed) = 0;
  /// Whether a word of `args` or of a command names an input.
  virtual bool is_input(const std::string& role, const std::string& word) = 0;
  /// Of the disk that `name` was given this role for: "raw" or "qcow2".
  virtual std::string disk_format(const std::string& role) = 0;
};

/// QEMU's arguments for a target, without the program, the seed and QMP. No drive is written to,
/// and no network leads out. Throws InputError for `args` that cannot be made so.
std::vector<std::string> qemu_arguments(const Target& target, FileNamer& files);

/// The kernel's command line.
std::string kernel_arguments(const Target& target);

/// What the farm adds to each run's arguments.
std::vector<std::string> seed_arguments(uint64_t seed);
std::vector<std::string> qmp_arguments();

} // namespace bootfarm
