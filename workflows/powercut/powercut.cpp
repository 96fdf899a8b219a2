#include "workflows/powercut/powercut.hpp"

#include "models/powercut/cut_choice.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/profile/withholding.hpp"
#include "workflows/campaign/admission.hpp"
#include "workflows/campaign/experiments.hpp"
#include "workflows/campaign/open_campaign.hpp"
#include "workflows/campaign/runner.hpp"
#include "workflows/powercut/cut_findings.hpp"
#include "workflows/powercut/recording_run.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

// A few minutes on a small image, and enough for each small write of a usual update.
constexpr uint64_t default_cuts = 200;

void plan_cuts(const CutFolder& folder, CutPlan& plan, const Experiment& recorded,
               Experiment& recovery) {
  read_recorded_run(folder, recorded, plan);
  if (plan.obstacle.empty() && plan.method == CutMethod::live) {
    plan.choice = choose_moments(plan.end - plan.begin, plan.most_cuts, plan.seed);
  } else if (plan.obstacle.empty()) {
    recovery.recording = folder.disks(plan, recovery.source);
    const Recording& recording = recovery.recording->recording;
    const CrashStates states = read_crash_states(recovery);
    bool has_changed = false;
    for (uint64_t write = recording.first; write < recording.writes.size() && !has_changed; ++write)
      has_changed = !states.changed_sectors(write).empty();
    if (has_changed)
      plan.choice = choose_cuts(states, plan.most_cuts, plan.seed);
    else
      plan.obstacle =
          "the guest wrote nothing new to its disks after `from`; end the profile with a stage "
          "that waits for the writes, such as run = \"sync\"";
  }
  if (!plan.obstacle.empty())
    recovery.recording.reset();
  folder.save(plan);
  folder.load_into(recovery, plan);
}

CampaignResult finish_cuts(const CutFolder& folder, Ending ending,
                           const std::function<SharedExperiment()>& experiment,
                           std::optional<size_t> jobs, Observer& observer) {
  CutPlan plan = folder.plan();
  try {
    if (ending.reason == StopReason::finished && !unexplained_failures(folder, plan).empty()) {
      const SharedExperiment recovery = experiment();
      explain_failures(folder, plan, recovery, admit_jobs(jobs, {recovery}, observer), observer);
    }
  } catch (const Interrupted&) {
    ending.reason = StopReason::interrupted;
  } catch (const HostError& error) {
    ending = {StopReason::host_error, error.what()};
  }
  return {ending, {{folder.path}}};
}

/// `recorded` is the experiment of the run that the folder's recording is of.
CampaignResult boot_cuts(CampaignWriter writer, CutPlan plan, ProfileSource source,
                         const Experiment& recorded, std::optional<size_t> wanted_jobs,
                         Observer& observer) {
  const CutFolder folder{writer.folder().path};
  const Manifest recording = folder.recording().manifest();
  source.cut = plan.method;
  const auto recovery = std::make_shared<Experiment>(*prepare_profile(source, observer));
  const RecordedInputs inputs_before{recorded.inputs};
  for (const Input& input : recovery->inputs)
    if (const Input* before = inputs_before.find(input.role);
        before != nullptr && before->sha256 != input.sha256)
      throw HostError(input.path +
                      " has changed since it was recorded; start again once the build is done");
  plan_cuts(folder, plan, recorded, *recovery);

  const size_t jobs = admit_jobs(wanted_jobs, {recovery}, observer);
  const uint64_t cuts = plan.choice.cuts.size();
  Manifest manifest =
      draft_manifest(*recovery, {.runs = cuts, .shard = plan.shard}, plan.seed, jobs);
  manifest.source = withhold_secrets(manifest.source, withheld_stages(recording.source));
  manifest.keeps_disks = plan.keeps_disks && plan.method == CutMethod::live;
  manifest.labels = plan.labels;
  std::vector<OpenCampaign> campaigns;
  campaigns.push_back(begin_campaign({recovery, std::move(writer), std::move(manifest)}, observer));
  if (cuts > 0)
    observer.note(fmt::format("{}: booting {}, {} at a time, into {}", recovery->profile().name,
                              count_of(plan.shard.place_of(cuts), "cut"), jobs,
                              folder.path.string()));
  return finish_cuts(
      folder, run_campaigns(campaigns, jobs, observer), [&] { return SharedExperiment(recovery); },
      jobs, observer);
}

} // namespace

CampaignResult cut_power(ProfileSource source, const CutOptions& options, Observer& observer) {
  const CampaignOptions& asked = options.campaign;
  // A recovery has to boot from the disks, and nothing but the cut may harm it.
  source.overrides.emplace_back("target.checkpoint=");
  source.only_given_faults = true;
  const SharedExperiment recorded = prepare_profile(source_of_recording(source), observer);
  const auto& boards = recorded->profile().target.boards;
  const CutPlan plan{options.is_live || !boards.empty() ? CutMethod::live : CutMethod::recorded,
                     asked.plan.runs.value_or(default_cuts),
                     asked.seed,
                     asked.plan.shard,
                     asked.keeps_disks,
                     asked.labels};
  require_cuttable(*recorded, plan.method);
  if (plan.keeps_disks && recorded->machine->writable_disks().empty())
    throw InputError("--keep-disk: the target has no disk that QEMU writes to");
  if (std::ranges::any_of(boards, [](const Board& board) { return board.flash.empty(); }))
    observer.note(
        "warning: a board without `flash` starts each run as the one before has left it, so one "
        "bad cut may fail all that follow");

  const CutFolder folder{output_folder(asked.folder, recorded->profile().name + "-powercut")};
  if (options.recording)
    copy_recording({*options.recording}, folder, plan, *recorded, observer);
  CampaignWriter writer = CampaignWriter::claim(folder.path);
  folder.save(plan);
  if (!options.recording)
    record_run(folder, plan, *recorded, observer);
  return boot_cuts(std::move(writer), plan, std::move(source), *recorded, asked.jobs, observer);
}

CampaignResult resume_cuts(const std::string& path, const Words& overrides,
                           std::optional<size_t> jobs, Observer& observer) {
  const CutFolder folder{path};
  if (const CampaignFolder campaign{path}; campaign.exists()) {
    const Ending ending = resume_campaigns(path, overrides, jobs, observer).ending;
    const CampaignWriter lock = CampaignWriter::reopen(campaign, [](const JournalEntry&) {});
    return finish_cuts(
        folder, ending,
        [&] { return prepare_again(campaign, lock.manifest(), "resumed", overrides, observer); },
        jobs.value_or(lock.manifest().jobs), observer);
  }
  CampaignWriter writer = CampaignWriter::claim(path);
  const CutPlan plan = folder.plan();
  const SharedExperiment recorded = prepare_again(folder.recording(), folder.recording().manifest(),
                                                  "resumed", overrides, observer);
  if (!folder.has_writes())
    record_run(folder, plan, *recorded, observer);
  ProfileSource source = recorded->source;
  std::erase(source.overrides, source_of_recording({}).overrides.front());
  return boot_cuts(std::move(writer), plan, std::move(source), *recorded, jobs, observer);
}

} // namespace bootfarm
