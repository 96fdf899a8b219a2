#pragma once

#include "models/campaign/merge.hpp"
#include "workflows/campaign/runner.hpp"

namespace bootfarm {

struct CampaignOptions {
  /// Without runs or a duration, the gate sizes it.
  Plan plan;
  uint64_t seed = 0;
  std::optional<size_t> jobs;
  std::optional<std::string> folder;
  std::map<std::string, std::string> labels;
  std::optional<uint64_t> disk_budget;
  bool keeps_inputs = false;
  bool keeps_disks = false;
};

struct CampaignResult {
  Ending ending;
  std::vector<CampaignFolder> folders;
  /// What the folders are judged as.
  Scope scope = Scope::shard;
};

/// Begins a campaign for each experiment, and runs them side by side.
CampaignResult start_campaigns(std::vector<SharedExperiment> experiments,
                               const CampaignOptions& options, Observer& observer);

/// Goes on with those in a folder. `overrides` give their secrets again.
CampaignResult resume_campaigns(const std::string& path, const Words& overrides,
                                std::optional<size_t> jobs, Observer& observer);

} // namespace bootfarm
