#include "workflows/campaign/open_campaign.hpp"

#include <fmt/chrono.h>
#include <chrono>

#include "host/system.hpp"
#include "models/run/watch.hpp"
#include "parsers/pattern.hpp"
#include "workflows/campaign/checkpoint.hpp"

namespace bootfarm {

namespace {

/// Does what has to come before the first run, and is too much for a mere look at a profile.
SharedExperiment make_ready(SharedExperiment experiment, Observer& observer) {
  for (const std::string& warning : experiment->machine->claim())
    observer.note("warning: " + warning);
  return take_checkpoint(std::move(experiment), observer);
}

} // namespace

OpenCampaign reopen_campaign(const CampaignFolder& folder,
                             const std::function<SharedExperiment(const Manifest&)>& prepare,
                             Observer& observer) {
  LiveFigures figures(folder.manifest());
  CampaignWriter writer =
      CampaignWriter::reopen(folder, [&](const JournalEntry& entry) { figures.add(entry); });
  if (figures.tally.complete())
    return {nullptr, std::move(writer), std::move(figures)};
  auto experiment = make_ready(prepare(writer.manifest()), observer);
  if (figures.tally.has_open_launches()) {
    const StopRecord kill{StopReason::killed, figures.tally.elapsed()};
    writer.append(kill);
    figures.add(kill);
  }
  return {std::move(experiment), std::move(writer), std::move(figures)};
}

Manifest draft_manifest(const ProfileSource& source, const Profile& profile,
                        const FingerprintParts& ingredients) {
  std::vector<MeasureTerms> measures;
  std::ranges::transform(profile.measures, std::back_inserter(measures), &Measure::terms);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {.profile = profile.name,
          .fingerprint = fingerprint_of(ingredients),
          .ingredients = ingredients,
          .stages = profile.stage_names(),
          .properties = profile.property_names(),
          .checks = profile.check_names(),
          .measures = measures,
          .gate = profile.gate,
          .faults = profile.fault_descriptions(),
          .checkpoint = profile.checkpoint_name(),
          .longest_run = longest_run(profile),
          .source = source,
          .version = BOOTFARM_VERSION,
          .started = fmt::format("{:%FT%TZ}", fmt::gmtime(now / 1s)),
          .started_microseconds = static_cast<uint32_t>(now % 1s / 1us),
          .host = describe_host()};
}

Manifest draft_manifest(const Experiment& experiment, Plan plan, uint64_t seed, size_t jobs) {
  Manifest manifest =
      draft_manifest(experiment.source, experiment.profile(), experiment.ingredients);
  manifest.source.path = fs::absolute(experiment.source.path);
  manifest.clock = experiment.profile().target.clock;
  for (const Board& board : experiment.profile().target.boards)
    manifest.boards.push_back(board.name);
  manifest.plan = plan;
  manifest.seed = seed;
  manifest.inputs = experiment.inputs;
  manifest.jobs = jobs;
  return manifest;
}

OpenCampaign begin_campaign(PlannedCampaign planned, Observer& observer) {
  auto experiment = make_ready(planned.experiment, observer);
  LiveFigures figures(planned.manifest);
  planned.writer.begin(std::move(planned.manifest));
  return {std::move(experiment), std::move(planned.writer), std::move(figures)};
}

std::vector<OpenCampaign> begin_campaigns(std::vector<PlannedCampaign> planned,
                                          Observer& observer) {
  Words parts;
  for (auto& [experiment, writer, manifest] : planned) {
    experiment = make_ready(experiment, observer);
    if (planned.size() > 1)
      parts.push_back(manifest.part = writer.folder().path.filename());
  }
  std::vector<OpenCampaign> campaigns;
  for (PlannedCampaign& campaign : planned) {
    campaign.manifest.parts = parts;
    campaigns.push_back(begin_campaign(std::move(campaign), observer));
  }
  return campaigns;
}

std::string folder_name(std::string_view name) {
  static const Pattern unsafe(R"(^[.-]|[^\pL\pN._+=-])");
  return unsafe.replace(std::string(name), "_");
}

fs::path output_folder(const std::optional<std::string>& given, std::string_view name) {
  if (given && given->empty())
    throw InputError("-o: give the name of a folder");
  if (given && !campaigns_in(*given).empty())
    refuse_to_overwrite({*given});
  if (given)
    return *given;
  const std::string stem =
      fmt::format("runs/{}-{:%Y%m%d-%H%M%S}", folder_name(name), fmt::gmtime(time(nullptr)));
  fs::path folder = stem;
  for (int attempt = 2; !fs::create_directories(folder); ++attempt)
    folder = fmt::format("{}-{}", stem, attempt);
  return folder;
}

} // namespace bootfarm
