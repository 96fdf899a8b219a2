#include "workflows/campaign/campaign.hpp"

#include <set>

#include <fmt/core.h>

#include "host/system.hpp"
#include "models/campaign/summary.hpp"
#include "workflows/campaign/admission.hpp"
#include "workflows/campaign/experiments.hpp"
#include "workflows/campaign/open_campaign.hpp"

namespace bootfarm {
namespace {

// Without a gate to size it: the smallest round number that bounds p95.
constexpr uint64_t default_runs = 100;

Plan plan_for(Plan asked, const Profile& profile) {
  if (asked.until_decided && !profile.gate.p_min && !asked.runs && !asked.duration)
    throw InputError(
        fmt::format("--until-decided would never accept {}, whose gate has no p_min; add "
                    "--set gate.p_min=0.99, or a cap by -n or --for",
                    profile.name));
  if (!asked.runs && !asked.duration && !asked.until_decided)
    asked.runs = runs_needed(profile.gate, 0, Method::clopper_pearson).value_or(default_runs);
  return asked;
}

std::vector<CampaignFolder> folders_for(const std::optional<std::string>& given,
                                        const std::vector<SharedExperiment>& experiments) {
  std::set<std::string> taken;
  for (const SharedExperiment& experiment : experiments)
    if (const auto& name = experiment->profile().name; !taken.insert(folder_name(name)).second)
      throw InputError(fmt::format("{}: another profile is named '{}' too; give each its own name",
                                   experiment->source.path, name));
  const bool alone = experiments.size() == 1;
  const fs::path top = output_folder(given, alone ? *taken.begin() : "campaign");
  std::vector<CampaignFolder> folders;
  folders.reserve(experiments.size());
  for (const SharedExperiment& experiment : experiments)
    folders.push_back({alone ? top : top / folder_name(experiment->profile().name)});
  return folders;
}

/// From here on the campaign boots its own copies, so the next build cannot disturb it.
SharedExperiment move_onto_copies(const SharedExperiment& experiment, const fs::path& folder,
                                  Manifest& manifest, Observer& observer) {
  manifest.inputs = keep_inputs(manifest.inputs, folder_of(experiment->source), folder);
  manifest.inputs_kept = true;
  if (!experiment->profile().target.can.list_inputs)
    observer.note(
        fmt::format("--keep-inputs: the command now has only {} in {}; list every file that it "
                    "reads in target.inputs",
                    count_of(manifest.inputs.size(), "file"), (folder / "inputs").string()));
  SharedExperiment moved =
      prepare_profile(experiment->source, observer, RecordedInputs{manifest.inputs, folder});
  if (moved->ingredients != manifest.ingredients)
    throw HostError("an input changed while it was copied; start again once the build is done");
  return moved;
}

} // namespace

CampaignResult start_campaigns(std::vector<SharedExperiment> experiments,
                               const CampaignOptions& options, Observer& observer) {
  const size_t jobs = admit_jobs(options.jobs, experiments, observer);
  std::vector<Manifest> manifests;
  for (const SharedExperiment& experiment : experiments) {
    manifests.push_back(draft_manifest(*experiment, plan_for(options.plan, experiment->profile()),
                                       options.seed, jobs));
    if (options.keeps_disks && experiment->machine->writable_disks().empty())
      throw InputError(fmt::format("--keep-disk: {} has no disk that QEMU writes to",
                                   experiment->profile().name));
    manifests.back().keeps_disks = options.keeps_disks;
    manifests.back().labels = options.labels;
    manifests.back().disk_budget = options.disk_budget;
  }
  const auto folders = folders_for(options.folder, experiments);
  std::vector<PlannedCampaign> planned;
  for (size_t i = 0; i < experiments.size(); ++i) {
    CampaignWriter writer = CampaignWriter::claim(folders[i].path);
    if (options.keeps_inputs)
      experiments[i] = move_onto_copies(experiments[i], folders[i].path, manifests[i], observer);
    planned.push_back({experiments[i], std::move(writer), manifests[i]});
  }
  auto campaigns = begin_campaigns(std::move(planned), observer);
  for (size_t i = 0; i < experiments.size(); ++i)
    observer.note(fmt::format("{}: booting, {} at a time, into {}", manifests[i].profile, jobs,
                              folders[i].path.string()));
  if (const auto crowding = describe_crowding(manifests.front()))
    observer.note("warning: " + *crowding);
  return {run_campaigns(campaigns, jobs, observer), folders};
}

CampaignResult resume_campaigns(const std::string& path, const Words& overrides,
                                std::optional<size_t> jobs, Observer& observer) {
  const auto folders = require_campaigns(path);
  std::vector<OpenCampaign> campaigns;
  std::vector<SharedExperiment> experiments;
  for (const CampaignFolder& folder : folders) {
    OpenCampaign campaign = reopen_campaign(
        folder,
        [&](const Manifest& manifest) {
          return prepare_again(folder, manifest, "resumed", overrides, observer);
        },
        observer);
    if (!campaign.experiment) {
      observer.on_complete(campaign);
      continue;
    }
    const Manifest& manifest = campaign.writer.manifest();
    if (campaign.experiment->profile().gate != manifest.gate)
      observer.note(
          fmt::format("warning: the gate of {} has changed, and the campaign keeps its first; "
                      "`bootfarm check --profile` judges its runs under another",
                      manifest.source.path));
    experiments.push_back(campaign.experiment);
    observer.note(fmt::format("{}: going on after {} runs", manifest.profile,
                              campaign.figures.tally.progress().size()));
    campaigns.push_back(std::move(campaign));
  }
  Ending ending;
  if (!campaigns.empty()) {
    // As before, since the number of jobs bears on the times, and a board takes only one.
    const Manifest& before = campaigns.front().writer.manifest();
    const size_t admitted = admit_jobs(jobs.value_or(before.jobs), experiments, observer);
    if (before.clock != RunClock::guest &&
        (admitted != before.jobs || before.host.name != describe_host().name))
      observer.note(
          "warning: the host or -j differs from the campaign's start, so its times may shift");
    ending = run_campaigns(campaigns, admitted, observer);
  }
  // A shard's own job resumes its own folder, and is judged by its own runs.
  const bool is_one_job = std::ranges::all_of(folders, [&](const CampaignFolder& folder) {
    return !folder.is_inner ||
           (!folder.manifest().parts.empty() && fs::equivalent(folder.path.parent_path(), path));
  });
  return {ending, folders, is_one_job ? Scope::shard : Scope::campaign};
}

} // namespace bootfarm
