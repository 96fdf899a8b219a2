#include "cli/campaigns.hpp"

#include <fmt/core.h>

#include "cli/flags.hpp"
#include "cli/reporting.hpp"
#include "cli/terminal.hpp"
#include "host/process/event_loop.hpp"
#include "host/process/spawn.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "reports/progress.hpp"

namespace bootfarm {
namespace {

using Clock = std::chrono::steady_clock;

/// A time limit covers the preparations too.
const Clock::time_point program_start = Clock::now();

Ending follow(Farm& farm, const std::vector<OpenCampaign>& campaigns,
              std::optional<Duration> time_limit) {
  std::vector<Plan> plans;
  std::vector<LiveFigures> at_start;
  for (const OpenCampaign& campaign : campaigns) {
    plans.push_back(campaign.writer.manifest().plan);
    at_start.push_back(campaign.figures);
  }
  ProgressDisplay display;
  const auto start = Clock::now();
  for (;;) {
    if (auto ending = farm.wait(100ms))
      return std::move(*ending);
    if (is_stop_requested())
      farm.stop(StopReason::interrupted);
    else if (time_limit && Clock::now() - program_start >= *time_limit)
      farm.stop(StopReason::time_limit);
    const Duration running = Clock::now() - start;
    if (const auto now = display.is_due(running) ? farm.figures() : std::vector<LiveFigures>{};
        !now.empty())
      display.show(progress_line(plans, at_start, now, running, display.columns()), running);
  }
}

} // namespace

Subject prepare_subject(ProfileSource source, std::optional<RecordedInputs> recorded) {
  auto experiment = std::make_shared<const Experiment>(
      prepare_experiment(read_profile(source), folder_of(source), std::move(recorded)));
  for (const auto& warning : experiment->warnings)
    say("warning: " + warning);
  return {std::move(source), std::move(experiment)};
}

Manifest draft_manifest(const ProfileSource& source, const Profile& profile,
                        Ingredients ingredients) {
  return {.profile = profile.name,
          .fingerprint = fingerprint_of(ingredients),
          .ingredients = std::move(ingredients),
          .stages = profile.stage_names(),
          .gate = profile.gate,
          .source = {fs::absolute(source.path), source.text, source.overrides},
          .version = BOOTFARM_VERSION,
          .started = utc_now("%FT%TZ"),
          .host = describe_host()};
}

Manifest draft_manifest(const Subject& subject, Plan plan, uint64_t seed, size_t jobs) {
  const Experiment& experiment = *subject.experiment;
  Manifest manifest = draft_manifest(subject.source, experiment.profile(), experiment.ingredients);
  manifest.plan = plan;
  manifest.seed = seed;
  manifest.inputs = experiment.inputs;
  manifest.jobs = jobs;
  return manifest;
}

OpenCampaign begin_campaign(const Subject& subject, CampaignWriter writer, Manifest manifest) {
  LiveFigures figures(manifest);
  writer.begin(std::move(manifest));
  return {subject.experiment, std::move(writer), std::move(figures)};
}

std::string folder_name(std::string_view name) {
  static const Pattern unsafe(R"(^[.-]|[^\pL\pN._+=-])");
  return unsafe.replace(std::string(name), "_");
}

fs::path fresh_folder(std::string_view name) {
  const std::string stem = fmt::format("runs/{}-{}", folder_name(name), utc_now("%Y%m%d-%H%M%S"));
  fs::path folder = stem;
  for (int attempt = 2; !fs::create_directories(folder); ++attempt)
    folder = fmt::format("{}-{}", stem, attempt);
  return folder;
}

void check_farm_arguments(const FarmArguments& arguments) {
  integer_flag("-j", arguments.jobs, 1, limits::jobs);
  duration_flag("--time-limit", arguments.time_limit);
}

size_t admit_jobs(const Typed& typed, const std::vector<Subject>& subjects) {
  size_t jobs = integer_flag("-j", typed, 1, limits::jobs).value_or(usable_cores());
  const auto lower_to = [&](uint64_t most, std::string_view lacking) {
    if (most = std::max<uint64_t>(most, 1); most < jobs) {
      say(fmt::format("-j is lowered from {} to {} for lack of {}", jobs, most, lacking));
      jobs = most;
    }
  };
  const uint64_t descriptors = raise_descriptor_limit();
  const uint64_t own = std::min<uint64_t>(descriptors, 24 + 2 * subjects.size());
  lower_to((descriptors - own) / Process::descriptors, "descriptors (ulimit -n)");
  for (const Subject& subject : subjects)
    if (const Target& target = subject.experiment->profile().target; !target.is_command())
      // QEMU's own share, and the part of its memory that a boot touches.
      lower_to(available_memory() / (64 * limits::mib + target.memory_bytes / 4), "memory");
  return jobs;
}

Ending conduct(std::vector<OpenCampaign>& campaigns, size_t jobs, const FarmArguments& arguments) {
  const auto time_limit = duration_flag("--time-limit", arguments.time_limit);
  catch_stop_signals();
  EventLoop loop;
  DiskStore store;
  FarmSetup setup{{}, jobs, &loop, &store};
  for (OpenCampaign& campaign : campaigns) {
    const Manifest& manifest = campaign.writer.manifest();
    setup.lanes.push_back({campaign.experiment, manifest.plan, manifest.seed, campaign.figures});
    store.add_lane(campaign.writer, campaign.experiment->watch);
  }
  const auto start = Clock::now();
  Farm farm(std::move(setup));
  Ending ending = follow(farm, campaigns, time_limit);
  store.shut_down();
  loop.shut_down();

  for (OpenCampaign& campaign : campaigns) {
    try {
      campaign.writer.append(StopRecord{ending.reason,
                                        campaign.figures.tally.elapsed() + (Clock::now() - start),
                                        own_cpu_time() / campaigns.size(), ending.message});
    } catch (const HostError& error) {
      if (ending.reason != StopReason::host_error)
        ending = {StopReason::host_error, error.what()};
    }
  }
  return ending;
}

std::optional<Exit> explain(const Ending& ending) {
  switch (ending.reason) {
    case StopReason::interrupted:
      say("interrupted; the finished runs are kept");
      return Exit::interrupted;
    case StopReason::host_error:
      say("bootfarm: " + ending.message);
      return Exit::host_failed;
    case StopReason::time_limit:
      say("the time limit is reached; the finished runs are kept");
      break;
    case StopReason::finished:
      break;
  }
  return std::nullopt;
}

Exit report_ending(const Ending& ending, const std::vector<CampaignFolder>& folders,
                   const FarmArguments& arguments) {
  std::vector<std::vector<CampaignFolder>> apart;
  apart.reserve(folders.size());
  for (const CampaignFolder& folder : folders)
    apart.push_back({folder});
  const Decision decision = print_reports(apart, arguments.json ? Format::json : Format::text);
  return explain(ending).value_or(exit_for(decision));
}

} // namespace bootfarm
