#pragma once

// How commands get from a profile to an open campaign.

#include "cli/conductor.hpp"

namespace bootfarm {

/// A profile, read and made ready to run.
struct Subject {
  ProfileSource source;
  std::shared_ptr<const Experiment> experiment;
};

/// Tells of each property that is always true or false, or can never be decided.
void note_oddities(const Specification& specification);

Subject prepare_subject(ProfileSource source, std::optional<RecordedInputs> recorded = {});

/// The experiment of a campaign that exists. Throws InputError, that it cannot be `verb`, if that
/// has changed.
Subject prepare_again(const CampaignFolder& folder, const Manifest& manifest,
                      std::string_view verb);

/// Unless an experiment is given, it is prepared again, or left out if the campaign is complete.
OpenCampaign reopen_campaign(const CampaignFolder& folder,
                             std::shared_ptr<const Experiment> experiment = {});

/// What is known of a campaign before its first run, whatever its target.
Manifest draft_manifest(const ProfileSource& source, const Profile& profile,
                        const Ingredients& ingredients);

/// With the files of `subject`, and this host.
Manifest draft_manifest(const Subject& subject, Plan plan, uint64_t seed, size_t jobs);

OpenCampaign begin_campaign(const Subject& subject, CampaignWriter writer, Manifest manifest);

/// Safe as one part of a path.
std::string folder_name(std::string_view name);
/// -o, unless it holds campaigns already, or else a new folder under runs/.
fs::path output_folder(const Typed& given, std::string_view name);

/// -j, or else the cores, lowered to what memory, descriptors and processes allow. Throws HostError
/// if they do not allow one run.
size_t admit_jobs(const Typed& typed, const std::vector<Subject>& subjects);

} // namespace bootfarm
