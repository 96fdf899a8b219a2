#include <set>

#include <fmt/core.h>

#include "workflows/campaign/open_campaign.hpp"
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "host/experiment/sources.hpp"
#include "models/campaign/summary.hpp"
#include "models/errors.hpp"
#include "models/statistics/random.hpp"
#include "models/text.hpp"
#include "parsers/quantities.hpp"
#include "reports/json.hpp"

namespace bootfarm {
namespace {

// Without a gate to size it: the smallest round number that bounds p95.
constexpr uint64_t default_runs = 100;

std::map<std::string, std::string> read_labels(const Words& typed) {
  std::map<std::string, std::string> labels;
  for (const auto& label : typed) {
    const size_t equals = label.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw InputError(
          fmt::format("--label {}: write KEY=VALUE, as in --label commit=3f2a1c", label));
    labels[valid_utf8(label.substr(0, equals))] = valid_utf8(label.substr(equals + 1));
  }
  return labels;
}

Shard read_shard(const RunArguments& arguments) {
  if (!arguments.shard)
    return {};
  const std::string_view typed = *arguments.shard;
  const size_t slash = std::min(typed.find('/'), typed.size());
  const auto index = parse_integer(typed.substr(0, slash));
  const auto count = parse_integer(typed.substr(std::min(slash + 1, typed.size())));
  if (!index || !count || *index >= *count || *count > limits::shards)
    throw InputError(
        fmt::format("--shard {}: write I/N with I from 0 to N-1, as in 0/4, and N at most {}",
                    typed, limits::shards));
  if (!arguments.seed)
    throw InputError(
        "--shard needs --seed, the same for every shard, so that they make one campaign");
  if (arguments.until_decided)
    throw InputError(
        "--shard cannot go with --until-decided, since no shard sees the others' runs; use -n or "
        "--for, and watch `bootfarm report --follow`");
  return {*index, *count};
}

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

std::vector<CampaignFolder> folders_for(const FlagValue& given, const std::vector<Subject>& subjects) {
  std::set<std::string> taken;
  for (const Subject& subject : subjects)
    if (const auto& name = subject.experiment->profile().name;
        !taken.insert(folder_name(name)).second)
      throw InputError(fmt::format("{}: another profile is named '{}' too; give each its own name",
                                   subject.source.path, name));
  const bool alone = subjects.size() == 1;
  const fs::path top = output_folder(given, alone ? *taken.begin() : "campaign");
  std::vector<CampaignFolder> folders;
  folders.reserve(subjects.size());
  for (const Subject& subject : subjects)
    folders.push_back({alone ? top : top / folder_name(subject.experiment->profile().name)});
  return folders;
}

/// From here on the campaign boots its own copies, so the next build cannot disturb it.
Subject move_onto_copies(const Subject& subject, const fs::path& folder, Manifest& manifest) {
  manifest.inputs = keep_inputs(manifest.inputs, folder_of(subject.source), folder);
  manifest.inputs_kept = true;
  if (subject.experiment->profile().target.is_command())
    say(
        fmt::format("--keep-inputs: the command now has only {} in {}; list every file that it "
                    "reads in target.inputs",
                    count_of(manifest.inputs.size(), "file"), (folder / "inputs").string()));
  Subject moved = prepare_subject(subject.source, RecordedInputs{manifest.inputs, folder});
  if (moved.experiment->ingredients != manifest.ingredients)
    throw HostError("an input changed while it was copied; start again once the build is done");
  return moved;
}

} // namespace

Exit run_command(const RunArguments& arguments) {
  const Plan asked{integer_flag("-n", arguments.runs, 1, limits::runs),
                   duration_flag("--for", arguments.duration), arguments.until_decided,
                   read_shard(arguments)};
  const uint64_t seed = seed_flag(arguments.seed);
  const auto labels = read_labels(arguments.labels);
  const auto disk_budget = size_flag("--disk-budget", arguments.disk_budget);
  std::vector<Subject> subjects;
  for (const auto& name : arguments.profiles) {
    ProfileSource source = load_profile_source(name, arguments.overrides);
    source.faults = arguments.faults;
    try {
      subjects.push_back(prepare_subject(std::move(source)));
    } catch (const FaultNotInjectable& obstacle) {
      throw InputError(fmt::format("{}: a fault cannot be injected: {}", name, obstacle.what()));
    }
  }

  if (arguments.dry_run) {
    const uint64_t first = asked.shard.run_at(1);
    for (const Subject& subject : subjects) {
      if (!subject.experiment->profile().faults.empty())
        say("this line boots the guest without its faults, which take the farm");
      if (subject.experiment->profile().checkpoint)
        say("this line boots the guest cold, since a checkpoint takes the farm");
      const std::string line = subject.experiment->shell_line(first, run_seed(seed, first));
      print(arguments.farm.json
                ? json_line({{"profile", subject.experiment->profile().name}, {"command", line}})
                : line + "\n");
    }
    return Exit::success;
  }

  Conductor conductor(arguments.farm);
  const size_t jobs = admit_jobs(arguments.farm.jobs, subjects);
  std::vector<Manifest> manifests;
  for (const Subject& subject : subjects) {
    manifests.push_back(
        draft_manifest(subject, plan_for(asked, subject.experiment->profile()), seed, jobs));
    manifests.back().labels = labels;
    manifests.back().disk_budget = disk_budget;
  }
  const auto folders = folders_for(arguments.folder, subjects);
  std::vector<PlannedCampaign> planned;
  for (size_t i = 0; i < subjects.size(); ++i) {
    CampaignWriter writer = CampaignWriter::claim(folders[i].path);
    if (arguments.keep_inputs)
      subjects[i] = move_onto_copies(subjects[i], folders[i].path, manifests[i]);
    planned.push_back({subjects[i], std::move(writer), manifests[i]});
  }
  auto campaigns = begin_campaigns(std::move(planned));
  for (size_t i = 0; i < subjects.size(); ++i)
    say(fmt::format("{}: booting, {} at a time, into {}", manifests[i].profile, jobs,
                    folders[i].path.string()));
  if (const auto crowding = describe_crowding(manifests.front()))
    say("warning: " + *crowding);
  return conductor.report(conductor.conduct(campaigns, jobs), folders);
}

} // namespace bootfarm
