#include <fmt/core.h>
#include "workflows/campaign/open_campaign.hpp"
#include "cli/terminal.hpp"
#include "host/bisect/bisect_folder.hpp"
#include "host/mechanism/study_folder.hpp"
#include "host/system.hpp"

namespace bootfarm {

Exit resume_command(const ResumeArguments& arguments) {
  if (BisectFolder::exists(arguments.folder))
    return resume_hunt(arguments);
  if (mechanism::StudyFolder{arguments.folder}.exists())
    return mechanism_command({.words = {arguments.folder}, .farm = arguments.farm});
  Conductor conductor(arguments.farm);
  const auto folders = require_campaigns(arguments.folder);
  std::vector<OpenCampaign> campaigns;
  std::vector<Subject> subjects;
  for (const CampaignFolder& folder : folders) {
    OpenCampaign campaign = reopen_campaign(folder, [&](const Manifest& manifest) {
      return prepare_again(folder, manifest, "resumed", arguments.overrides);
    });
    if (!campaign.experiment) {
      conductor.show_complete(campaign);
      continue;
    }
    const Manifest& manifest = campaign.writer.manifest();
    if (campaign.experiment->profile().gate != manifest.gate)
      say(
          fmt::format("warning: the gate of {} has changed, and the campaign keeps its first; "
                      "`bootfarm check --profile` judges its runs under another",
                      manifest.source.path));
    subjects.push_back({manifest.source, campaign.experiment});
    say(fmt::format("{}: going on after {} runs", manifest.profile,
                    campaign.figures.tally.progress().size()));
    campaigns.push_back(std::move(campaign));
  }
  Ending ending;
  if (!campaigns.empty()) {
    // As before, since the number of jobs bears on the times, and a board takes only one.
    const Manifest& before = campaigns.front().writer.manifest();
    const size_t jobs =
        admit_jobs(arguments.farm.jobs.value_or(std::to_string(before.jobs)), subjects);
    if (before.clock != RunClock::guest &&
        (jobs != before.jobs || before.host.name != describe_host().name))
      say("warning: the host or -j differs from the campaign's start, so its times may shift");
    ending = conductor.conduct(campaigns, jobs);
  }
  // A shard's own job resumes its own folder, and is judged by its own runs.
  const bool is_one_job = std::ranges::all_of(folders, [&](const CampaignFolder& folder) {
    return !folder.is_inner || (!folder.manifest().parts.empty() &&
                                fs::equivalent(folder.path.parent_path(), arguments.folder));
  });
  return conductor.report(ending, find_merges({arguments.folder}),
                          is_one_job ? Scope::shard : Scope::campaign);
}

} // namespace bootfarm
