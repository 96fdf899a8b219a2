#include <fmt/core.h>

#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "cli/terminal_observer.hpp"
#include "host/experiment/sources.hpp"
#include "parsers/quantities.hpp"
#include "reports/json.hpp"
#include "workflows/campaign/experiments.hpp"

namespace bootfarm {
namespace {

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

} // namespace

Exit run_command(const RunArguments& arguments) {
  const CampaignOptions options{
      {integer_flag("-n", arguments.runs, 1, limits::runs),
       duration_flag("--for", arguments.duration), arguments.until_decided, read_shard(arguments)},
      seed_flag(arguments.seed),
      jobs_flag(arguments.farm.jobs),
      arguments.folder,
      read_labels(arguments.labels),
      size_flag("--disk-budget", arguments.disk_budget),
      arguments.keep_inputs,
      arguments.keep_disk};
  std::vector<SharedExperiment> experiments;
  TerminalObserver notes;
  for (const auto& name : arguments.profiles) {
    ProfileSource source = load_profile_source(name, arguments.overrides);
    source.faults = arguments.faults;
    try {
      experiments.push_back(prepare_profile(std::move(source), notes));
    } catch (const FaultNotInjectable& reason) {
      throw InputError(fmt::format("{}: a fault cannot be injected: {}", name, reason.what()));
    }
  }

  if (arguments.dry_run) {
    const uint64_t first = options.plan.shard.run_at(1);
    for (const SharedExperiment& experiment : experiments) {
      if (!experiment->profile().faults.empty())
        say("this line boots the guest without its faults, which take the farm");
      if (experiment->profile().checkpoint)
        say("this line boots the guest cold, since a checkpoint takes the farm");
      const std::string line = experiment->machine->command_line(
          experiment->launch_of(first, {run_seed(options.seed, first)}));
      print(arguments.farm.json
                ? json_line({{"profile", experiment->profile().name}, {"command", line}})
                : line + "\n");
    }
    return Exit::success;
  }

  TerminalObserver observer(arguments.farm);
  return observer.report(start_campaigns(std::move(experiments), options, observer));
}

} // namespace bootfarm
