#pragma once

// How commands get from a profile to an open campaign.

#include "cli/terminal_observer.hpp"

namespace bootfarm {

/// A profile, read and made ready to run.
struct Subject {
  ProfileSource source;
  std::shared_ptr<const Experiment> experiment;
};

/// Tells of each property that is always true or false, or can never be decided.
void note_oddities(const Specification& specification);

Subject prepare_subject(ProfileSource source, std::optional<RecordedInputs> recorded = {});

/// A stored profile with its secrets, which come from its file and from `overrides`. With
/// `follows_edits` the file counts as it is now, and else only if that is what was stored.
ProfileSource read_again(ProfileSource stored, bool follows_edits, const Words& overrides);

/// The parts in which an experiment differs from a campaign's.
std::vector<std::string> changed_parts(const Manifest& manifest, const Experiment& experiment);

/// The experiment of a campaign that exists. Throws InputError, that it cannot be `verb`, if that
/// has changed.
Subject prepare_again(const CampaignFolder& folder, const Manifest& manifest, std::string_view verb,
                      const Words& overrides);

/// Takes the checkpoint, if the profile has one.
std::shared_ptr<const Experiment> ready_to_run(std::shared_ptr<const Experiment> experiment);

/// The campaign has no experiment if it is complete, and else the one that `prepare` gives.
OpenCampaign reopen_campaign(const CampaignFolder& folder,
                             const std::function<Subject(const Manifest&)>& prepare);

/// What is known of a campaign before its first run, whatever its target.
Manifest draft_manifest(const ProfileSource& source, const Profile& profile,
                        const FingerprintParts& ingredients);

/// With the files of `subject`, and this host.
Manifest draft_manifest(const Subject& subject, Plan plan, uint64_t seed, size_t jobs);

OpenCampaign begin_campaign(const Subject& subject, CampaignWriter writer, Manifest manifest);

struct PlannedCampaign {
  Subject subject;
  CampaignWriter writer;
  Manifest manifest;
};

/// Begins campaigns side by side. Each manifest names them all, so that none can go missing unseen.
std::vector<OpenCampaign> begin_campaigns(std::vector<PlannedCampaign> planned);

/// Safe as one part of a path.
std::string folder_name(std::string_view name);
/// -o, unless it holds campaigns already, or else a new folder under runs/.
fs::path output_folder(const FlagValue& given, std::string_view name);

size_t default_jobs(const Target& target);

/// -j, or else the default, lowered to what memory, descriptors and processes allow. Throws
/// HostError if they do not allow one run.
size_t admit_jobs(const FlagValue& typed, const std::vector<Subject>& subjects);

/// How many more runs than `jobs` the descriptors and processes allow, to be listened to.
size_t room_for_listening(size_t jobs, const std::vector<OpenCampaign>& campaigns);

} // namespace bootfarm
