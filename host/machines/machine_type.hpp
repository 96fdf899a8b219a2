#pragma once

#include "host/inputs/inputs.hpp"
#include "host/machines/machine.hpp"

namespace bootfarm {

/// What a machine is prepared from, and what it adds to the experiment.
struct Preparation {
  /// Its target gets the defaults that this host allows.
  Profile& profile;

  InputFinder& finder;
  InputWatch& watch;
  FingerprintParts& fingerprint;
  Words& warnings;
  Needs& needs;
  /// "KEY=VALUE", as every run gets them.
  const Words& environment;
};

/// A kind of machine.
struct MachineType {
  /// As in "the target is a command".
  std::string_view name;
  bool (*is_meant)(const Target&);
  Capabilities (*can)(const Target&);
  Needs (*needs)(const Target&);
  /// Finds and hashes all that the target names. Throws InputError.
  SharedMachine (*prepare)(const Preparation&);
};

} // namespace bootfarm
