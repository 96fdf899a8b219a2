#pragma once

#include "workflows/campaign/observer.hpp"

namespace bootfarm {

/// What is known of a campaign before its first run, whatever its target.
Manifest draft_manifest(const ProfileSource& source, const Profile& profile,
                        const FingerprintParts& ingredients);
/// The same, with the experiment's files and this host.
Manifest draft_manifest(const Experiment& experiment, Plan plan, uint64_t seed, size_t jobs);

struct PlannedCampaign {
  SharedExperiment experiment;
  CampaignWriter writer;
  Manifest manifest;
};

/// Begins campaigns side by side. Each manifest names them all, so that none can go missing unseen.
std::vector<OpenCampaign> begin_campaigns(std::vector<PlannedCampaign> planned, Observer& observer);
OpenCampaign begin_campaign(PlannedCampaign planned, Observer& observer);

/// `prepare` is called only if the campaign needs more runs.
OpenCampaign reopen_campaign(const CampaignFolder& folder,
                             const std::function<SharedExperiment(const Manifest&)>& prepare,
                             Observer& observer);

/// Makes a name safe as one part of a path.
std::string folder_name(std::string_view name);

/// -o, unless it holds campaigns already, or else a new folder under runs/.
fs::path output_folder(const std::optional<std::string>& given, std::string_view name);

} // namespace bootfarm
