#pragma once

#include "models/profile/profile.hpp"
#include "models/profile/recovery.hpp"

namespace bootfarm {

/// Every `count`th run of a campaign. A run's place is its number within the shard, from 1.
struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;

  bool has(uint64_t run) const { return (run - 1) % count == index; }
  uint64_t run_at(uint64_t place) const { return (place - 1) * count + index + 1; }
  /// How many of the runs up to this one are the shard's.
  uint64_t place_of(uint64_t run) const { return (run + count - 1 - index) / count; }
};

/// When a campaign stops launching runs: at the first of these.
struct Plan {
  std::optional<uint64_t> runs;
  std::optional<Duration> duration;
  bool until_decided = false;
  Shard shard;

  /// The shard's part of `runs`.
  std::optional<uint64_t> own_runs() const {
    return runs ? std::optional(shard.place_of(*runs)) : std::nullopt;
  }

  /// Whether the number of runs is settled before any result is seen.
  bool is_fixed() const { return runs && !duration && !until_decided; }
};

struct HostInfo {
  std::string name;
  std::string system;
  std::string cpu;
  unsigned cores = 0;
  uint64_t memory_bytes = 0;
  double load = 0;
};

/// A file that is part of the experiment.
struct Input {
  /// Its name among the ingredients, such as "kernel" or "disk 2".
  std::string role;
  std::string path;
  std::string sha256;
};

/// PEDL, MEDL or both.
struct SpecificationFile {
  std::string path;
  std::string text;
};

/// A profile that another extends.
struct BaseProfile {
  /// From the folder of the profile that the user named.
  std::string path;
  std::string text;

  bool operator==(const BaseProfile&) const = default;
};

/// A profile as the user gave it.
struct ProfileSource {
  std::string path;
  std::string text;
  /// Each as given to --set.
  std::vector<std::string> overrides;
  /// Each as given to --fault.
  std::vector<std::string> faults;
  /// Leave out the profile's own [[fault]] tables.
  bool only_given_faults = false;
  /// What $BOOTFARM_OUTPUT stands for, and the commit that it was built from.
  std::string output;
  std::string commit;
  /// The specifications that the profile names.
  std::vector<SpecificationFile> specifications;
  /// If the power is cut, the runs have the profile of a recovery from that.
  CutMethod cut = CutMethod::none;
  /// What it extends, then what that extends, and so on.
  std::vector<BaseProfile> bases;
  /// In a study of mutants, the program that gets them.
  std::string mutated;
};

/// A campaign's part in a sensitivity study.
struct Scenario {
  size_t place = 0;
  /// In a sweep: the option and its value, such as "delay=2s".
  std::string dose;
  /// Why the fault cannot be injected here, if so. The campaign then has no runs.
  std::string obstacle;
};

/// What a campaign set out to do. With the journal, it is all that a report needs.
struct Manifest {
  static constexpr int format = 2;
  /// The format that its file is in. It is not stored as a field.
  int format_read = format;

  std::string profile;
  std::string fingerprint;
  FingerprintParts ingredients;
  std::vector<std::string> stages;
  std::vector<std::string> properties;
  std::vector<std::string> checks;
  std::vector<MeasureTerms> measures;
  std::vector<std::string> boards;
  Gate gate;
  Plan plan;
  uint64_t seed = 0;
  /// Each as `describe` gives it.
  std::vector<std::string> faults;
  std::optional<Scenario> scenario;
  /// The folders of all campaigns that one command began side by side, and which of them is this
  /// one's. Empty for a campaign that was begun alone.
  std::vector<std::string> parts;
  std::string part;
  RunClock clock = RunClock::host;
  /// The stage that runs start after, if not from a cold machine.
  std::string checkpoint;
  /// On the host's clock, with every wait used up.
  Duration longest_run{};

  ProfileSource source;
  std::vector<Input> inputs;
  bool inputs_kept = false;
  bool keeps_disks = false;
  std::optional<uint64_t> disk_budget;

  std::string version;
  std::string started;
  /// Within that second, which orders campaigns that follow each other closely.
  uint32_t started_microseconds = 0;
  HostInfo host;
  size_t jobs = 0;
  std::string kernel_version;
  std::map<std::string, std::string> labels;
  /// The runs were judged from saved consoles, under a profile that may have been chosen later.
  bool after_the_fact = false;

  /// A replay is the same execution. A probe comes through `forward` whenever the host lets it.
  bool replays_exactly() const {
    return clock == RunClock::guest && !ingredients.contains("forward") &&
           !(ingredients.contains("checks") &&
             ingredients.at("checks").find(" probe=") != std::string::npos);
  }

  /// Its times count from a log's first stamp, and not from a launch.
  bool is_from_logs() const {
    const auto consoles = ingredients.find("consoles");
    return consoles != ingredients.end() && consoles->second == saved_logs;
  }
  static constexpr const char* saved_logs = "saved logs";
};

} // namespace bootfarm
