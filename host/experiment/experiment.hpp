#pragma once

#include "host/inputs/inputs.hpp"
#include "host/machines/machine.hpp"
#include "parsers/console/rules.hpp"

namespace bootfarm {

/// A profile made ready to run on this host: every file found and hashed, every pattern compiled.
struct Experiment {
  std::shared_ptr<const ConsoleRules> rules;
  /// Without what differs between runs.
  LaunchSpec base;
  /// QEMU's words for each set of faults that changes them, by the bits of `draw_faults`.
  std::map<unsigned, std::vector<std::string>> faulted_argv;
  /// Added to each run's words, and no part of the fingerprint.
  std::vector<std::string> run_arguments;
  /// Holds the images that were made for the faults.
  std::shared_ptr<const ScratchFolder> scratch;
  /// The user's files.
  std::vector<Input> inputs;
  /// Over those, and over QEMU and its own firmware.
  InputWatch watch;
  FingerprintParts ingredients;
  /// A run goes the same way each time that it is launched.
  bool is_repeatable = false;
  /// Where the host could not give what the profile asks for.
  std::vector<std::string> warnings;

  const Profile& profile() const { return rules->profile; }
  LaunchSpec launch_spec(uint64_t run, uint64_t seed) const;
  /// A line for a shell, which boots the same guest on a terminal.
  std::string shell_line(uint64_t run, uint64_t seed) const;
};

/// `folder` is the profile's. Whatever is missing is named before any run starts.
Experiment prepare_experiment(Profile profile, const fs::path& folder,
                              std::optional<RecordedInputs> recorded = {});

/// Gives each stage with a `send_env` its `send`. If `is_needed`, throws InputError for a secret
/// that is not there to be typed.
void read_secrets(Profile& profile, bool is_needed);

/// The parts of a fingerprint that do not depend on the target.
FingerprintParts parser_parts(const Profile& profile);
std::string fingerprint_of(const FingerprintParts& ingredients);

/// The folder that a profile's paths start from.
fs::path folder_of(const ProfileSource& source);

} // namespace bootfarm
