#pragma once

#include "host/machines/machine_type.hpp"

namespace bootfarm {

/// A program that a profile names, with its words.
struct UserCommand {
  ProcessSpec process;
  /// With each file's role in place of its path, for the fingerprint.
  Words described;
};

/// The files that its first `hashed` words name become inputs, with roles that begin with `role`.
/// Without one, each is known by its word, so that commands share it. `key` is the profile's, for
/// messages. Throws HostError if the program cannot start.
UserCommand find_command(const Words& words, const std::string& role, const std::string& key,
                         size_t hashed, const Preparation& preparation);

/// Makes inputs of the files under `target.inputs`.
void find_listed_inputs(const Preparation& preparation);

} // namespace bootfarm
