#pragma once

#include "host/campaign/store.hpp"
#include "story.hpp"
#include "timeline.hpp"

namespace bootfarm::simulator {

/// Writes real campaign folders, and takes simulated time over each batch.
class Disk : public Store {
public:
  Disk(Timeline& timeline, std::vector<CampaignWriter*> writers, Sabotage sabotage)
      : timeline_(&timeline), writers_(std::move(writers)), sabotage_(sabotage) {}

  void commit(std::vector<Submission> batch, std::function<void(Receipt)> done) override;

  /// The batch that is on its way gets only so far.
  void tear();

private:
  Receipt write();

  Timeline* timeline_;
  std::vector<CampaignWriter*> writers_;
  Sabotage sabotage_;
  std::vector<Submission> batch_;
};

/// Overwrites a stretch of a journal. Its end is spared: damage there looks like a torn tail.
void damage_journal(const CampaignFolder& folder, Random& random);

/// Turns one passing run into a failure, if there is one.
void add_failure(const CampaignFolder& folder, Random& random);

} // namespace bootfarm::simulator
