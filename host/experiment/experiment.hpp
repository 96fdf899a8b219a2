#pragma once

#include "host/console_handover.hpp"
#include "host/machines/machine_type.hpp"

namespace bootfarm {

/// A profile made ready to run on this host: every file found and hashed, every pattern compiled.
struct Experiment {
  ProfileSource source;
  std::shared_ptr<const ConsoleRules> rules;
  SharedMachine machine;
  Needs needs;
  Pace pace;
  /// "KEY=VALUE", for every run.
  Words environment;
  /// The user's files.
  std::vector<Input> inputs;
  /// Watches those files, and QEMU and its own firmware.
  InputWatch watch;
  FingerprintParts ingredients;
  /// A run goes the same way each time that it is launched.
  bool is_repeatable = false;
  /// The machine takes the checkpoint, or starts from it.
  bool has_checkpoint = false;
  /// In a replay, this takes the place of what a seed would draw.
  std::optional<RunSpec> replayed;
  /// If set, each run's spec, in the order of the runs.
  std::shared_ptr<const std::vector<RunSpec>> planned;
  std::vector<PreparedProbe> probes;
  /// For a power cut: what records a run's writes, or the writes that runs start from.
  std::shared_ptr<WriteRecorder> recorder;
  std::shared_ptr<const RecordedDisks> recording;
  /// For a study of mutants: the program that they are made of.
  std::shared_ptr<const WatchedCode> code;
  /// If set, a run's console goes there at its verdict.
  std::shared_ptr<ConsoleHandover> handover;
  /// Where the host could not give what the profile asks for.
  std::vector<std::string> warnings;

  const Profile& profile() const { return rules->profile; }
  RunSpec spec_for(uint64_t run, uint64_t seed) const;
  Launch launch_of(uint64_t run, RunSpec spec) const;
};

using SharedExperiment = std::shared_ptr<const Experiment>;

const MachineType& machine_type_of(const Target& target);

/// `profile` is what `source` says. Whatever is missing is named before any run starts.
Experiment prepare_experiment(ProfileSource source, Profile profile,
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
