#pragma once

#include "models/campaign/manifest.hpp"
#include "models/names.hpp"

namespace bootfarm::simulator {

/// What goes wrong around the image.
enum class Hazard : uint8_t { none, stops, kills, host_errors, damage, shards, all };

/// A fault of the farm that is put in on purpose, to show that the simulator finds it.
enum class Sabotage : uint8_t { none, forget_cuts, excuse_errors, ignore_losses };

/// How a launch goes if nothing cuts it short.
enum class Fate : uint8_t { ready, hang, panic, panic_after_ready, silent_death };

struct Image {
  double pass_probability = 1;
  Fate failure = Fate::hang;
};

/// One `run` and all that befalls it. A seed decides everything.
struct Story {
  Hazard hazard{};
  Gate gate;
  /// With the number of shards.
  Plan plan;
  size_t jobs = 1;
  bool overlaps_runs = false;
  /// A profile each. Only the first may be faulty.
  std::vector<Image> images;
  /// The usual time between two stops or kills, and between two faults of the host.
  std::optional<Duration> interruptions;
  std::optional<Duration> host_faults;
  double share_of_kills = 0;
  /// The share of launches that the test stand refuses.
  double stand_faults = 0;
  bool damages_journal = false;
  bool loses_folder = false;
  /// How often a farm is started on a shard before the user gives up.
  unsigned patience = 0;

  bool is_sound() const { return images.front().pass_probability == 1; }
};

inline constexpr double confidence = 0.9;

Story draw_story(uint64_t seed);

} // namespace bootfarm::simulator

template <>
inline constexpr auto bootfarm::names<bootfarm::simulator::Hazard> =
    spellings("none", "stops", "kills", "host errors", "damage", "shards", "all");

template <>
inline constexpr auto bootfarm::names<bootfarm::simulator::Sabotage> =
    spellings("none", "forget-cuts", "excuse-errors", "ignore-losses");

template <>
inline constexpr auto bootfarm::names<bootfarm::simulator::Fate> =
    spellings("ready", "hang", "panic", "panic after ready", "silent death");
