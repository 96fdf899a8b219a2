#include "simulation.hpp"

#include <fmt/core.h>

#include "actors/protocol.hpp"
#include "disk.hpp"
#include "host/campaign/merging.hpp"
#include "machines.hpp"
#include "parsers/profile/profile_reader.hpp"

namespace bootfarm::simulator {
namespace {

constexpr const char* profile_text = R"(
[[stage]]
name = "ready"
marker = "READY"
deadline = "6s"
[console]
grace = "0s"
sysrq = false
)";

} // namespace

Simulation::Simulation(fs::path folder, Sabotage sabotage)
    : folder_(std::move(folder)), sabotage_(sabotage) {
  const ProfileSource source{"simulated.toml", profile_text};
  Profile profile = read_profile(source);
  for (auto& rules : rules_) {
    rules = std::make_shared<const ConsoleRules>(profile);
    profile.target.can = {.locate_cpus = true, .overlap_runs = true};
  }
  draft_ = draft_manifest(source, profile, parser_parts(profile));
}

std::vector<CampaignFolder> Simulation::begin(const Story& story, uint64_t seed, uint64_t shard) {
  std::vector<PlannedCampaign> planned;
  std::vector<CampaignFolder> folders;
  for (size_t image = 0; image < story.images.size(); ++image) {
    Manifest manifest = draft_;
    manifest.profile = std::to_string(image);
    manifest.gate = story.gate;
    manifest.plan = story.plan;
    manifest.plan.shard.index = shard;
    manifest.seed = seed;
    manifest.jobs = story.jobs;
    const fs::path parent =
        story.plan.shard.count > 1 ? folder_ / fmt::format("shard-{}", shard) : folder_;
    folders.push_back({parent / manifest.profile});
    planned.push_back(
        {experiments_.at(image), CampaignWriter::claim(folders.back().path), std::move(manifest)});
  }
  begin_campaigns(std::move(planned), observer_);
  return folders;
}

bool Simulation::resume(const Story& story, const std::vector<CampaignFolder>& folders) {
  std::deque<OpenCampaign> campaigns;
  std::vector<CampaignWriter*> writers;
  std::vector<LiveFigures> figures;
  FarmSetup setup{.jobs = story.jobs, .most_listening = story.jobs};
  for (size_t image = 0; image < folders.size(); ++image) {
    OpenCampaign campaign = reopen_campaign(
        folders[image], [&](const Manifest& /*manifest*/) { return experiments_.at(image); },
        observer_);
    if (!campaign.experiment)
      continue;
    const Manifest& manifest = campaign.writer.manifest();
    setup.campaigns.push_back(
        {campaign.experiment, manifest.plan, manifest.seed, campaign.figures});
    figures.push_back(campaign.figures);
    writers.push_back(&campaigns.emplace_back(std::move(campaign)).writer);
  }
  if (campaigns.empty())
    return false;

  Disk disk(timeline_, writers, sabotage_);

  setup.store = &disk;
  std::optional<Ending> ending;
  bool is_killed = false;
  const Duration start = timeline_.now();
  const auto aggregator = spawn_aggregator(timeline_.system(), std::move(figures));
  const auto supervisor = spawn_supervisor(timeline_.system(), std::move(setup), aggregator,
                                           [&](Ending how) { ending = std::move(how); });
  if (story.interruptions)
    timeline_.after(timeline_.wait_with_mean(*story.interruptions), [&] {
      is_killed = timeline_.random().uniform() < story.share_of_kills;
      if (!is_killed)
        caf::anon_send(supervisor, Ending{StopReason::interrupted});
    });
  for (timeline_.run_actors(); !ending && !is_killed && timeline_.step();)
    timeline_.run_actors();

  const bool is_stalled = !ending && !is_killed;
  if (is_killed)
    disk.tear();
  else if (ending)
    for (size_t index = 0; index < campaigns.size(); ++index)
      campaigns[index].writer.append(
          StopRecord{ending->given_up.contains(index) ? StopReason::host_error : ending->reason,
                     campaigns[index].figures.tally.elapsed() + timeline_.now() - start});
  caf::anon_send_exit(supervisor, caf::exit_reason::user_shutdown);
  caf::anon_send_exit(aggregator, caf::exit_reason::user_shutdown);
  timeline_.clear();
  if (is_stalled || timeline_.system().registry().running() != 0)
    throw std::logic_error(is_stalled ? "the farm stalled" : "an actor outlived the farm");
  return true;
}

void Simulation::play(const Story& story, uint64_t seed) {
  timeline_.restart(seed);
  experiments_.clear();
  for (size_t image = 0; image < story.images.size(); ++image)
    experiments_.push_back(std::make_shared<Experiment>(
        Experiment{.rules = rules_.at(story.overlaps_runs ? 1 : 0),
                   .machine = std::make_shared<ScriptedMachine>(timeline_, story, image)}));
  fs::remove_all(folder_);
  for (uint64_t shard = 0; shard < story.plan.shard.count; ++shard) {
    const auto folders = begin(story, seed, shard);
    unsigned farms = 0;
    while (farms < story.patience && resume(story, folders))
      if (++farms == 1 && story.damages_journal)
        simulator::damage_journal(folders.front(), timeline_.random());
    if (farms > 5000)
      throw std::logic_error("the campaign never ends");
  }
  if (story.loses_folder)
    lose_folder();
}

Decision Simulation::decision() const {
  const Merges merges = find_merges({folder_});
  const bool sees_losses = sabotage_ != Sabotage::ignore_losses;
  Decision worst =
      sees_losses && !missing_beside(merges).empty() ? Decision::inconclusive : Decision::accept;
  for (const auto& folders : merges) {
    const Series series = load_series(folders, sees_losses ? Scope::campaign : Scope::shard);
    worst = std::max(worst, decide(series.manifest().gate, series.evidence()));
  }
  return worst;
}

CampaignFolder Simulation::any_folder() {
  const auto folders = campaigns_in(folder_);
  return folders.at(timeline_.random().below(folders.size()));
}

void Simulation::lose_folder() {
  if (campaigns_in(folder_).size() > 1)
    fs::remove_all(any_folder().path);
}

void Simulation::damage_journal() {
  simulator::damage_journal(any_folder(), timeline_.random());
}

void Simulation::add_failure() {
  simulator::add_failure(any_folder(), timeline_.random());
}

} // namespace bootfarm::simulator
