#pragma once

// What the commands that run campaigns share.

#include "actors/farm.hpp"
#include "cli/commands.hpp"

namespace bootfarm {

/// A profile, read and made ready to run.
struct Subject {
  ProfileSource source;
  std::shared_ptr<const Experiment> experiment;
};

Subject prepare_subject(ProfileSource source, std::optional<RecordedInputs> recorded = {});

/// A campaign that this process holds the lock of.
struct OpenCampaign {
  std::shared_ptr<const Experiment> experiment;
  CampaignWriter writer;
  LiveFigures figures;
};

/// What is known of a campaign before its first run, whatever its target.
Manifest draft_manifest(const ProfileSource& source, const Profile& profile,
                        Ingredients ingredients);

/// With the files of `subject`, and this host.
Manifest draft_manifest(const Subject& subject, Plan plan, uint64_t seed, size_t jobs);

OpenCampaign begin_campaign(const Subject& subject, CampaignWriter writer, Manifest manifest);

/// Safe as one part of a path.
std::string folder_name(std::string_view name);
/// A new folder under runs/.
fs::path fresh_folder(std::string_view name);

/// Refuses bad values before anything is written.
void check_farm_arguments(const FarmArguments& arguments);

/// -j, or else the cores, lowered to what the host's memory and descriptors allow.
size_t admit_jobs(const Typed& typed, const std::vector<Subject>& subjects);

/// Runs the campaigns side by side, with progress shown, until they end or are stopped.
Ending conduct(std::vector<OpenCampaign>& campaigns, size_t jobs, const FarmArguments& arguments);

/// Says why a farm stopped early, and gives the exit code if that overrides the decision's.
std::optional<Exit> explain(const Ending& ending);

/// Prints the campaigns' reports, and gives the command's exit code.
Exit report_ending(const Ending& ending, const std::vector<CampaignFolder>& folders,
                   const FarmArguments& arguments);

} // namespace bootfarm
