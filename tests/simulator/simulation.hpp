#pragma once

#include "story.hpp"
#include "timeline.hpp"
#include "workflows/campaign/open_campaign.hpp"

namespace bootfarm::simulator {

/// Plays stories on the farm's own actors, and leaves their campaign folders.
class Simulation {
public:
  Simulation(fs::path folder, Sabotage sabotage);

  /// Throws if the farm stalls or leaves an actor behind.
  void play(const Story& story, uint64_t seed);

  /// What `report` would decide of the folders as they are.
  Decision decision() const;

  /// Each picks its folder by chance. The last folder is never lost: nothing would tell of it.
  void lose_folder();
  void damage_journal();
  void add_failure();

private:
  std::vector<CampaignFolder> begin(const Story& story, uint64_t seed, uint64_t shard);
  /// Runs a farm until it ends, is stopped or is killed. False if it had nothing to do.
  bool resume(const Story& story, const std::vector<CampaignFolder>& folders);
  CampaignFolder any_folder();

  fs::path folder_;
  Sabotage sabotage_;
  Timeline timeline_;
  /// By whether runs may overlap.
  std::array<std::shared_ptr<const ConsoleRules>, 2> rules_;
  /// By the place of the image.
  std::vector<SharedExperiment> experiments_;
  Observer observer_;
  Manifest draft_;
};

} // namespace bootfarm::simulator
