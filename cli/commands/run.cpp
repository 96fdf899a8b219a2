#include <fmt/core.h>

#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "cli/terminal_observer.hpp"
#include "host/experiment/sources.hpp"
#include "parsers/quantities.hpp"
#include "reports/json.hpp"
#include "workflows/campaign/experiments.hpp"

namespace bootfarm {

Exit run_command(const RunArguments& arguments) {
  if (arguments.shard && arguments.until_decided)
    throw InputError(
        "--shard cannot go with --until-decided, since no shard sees the others' runs; use -n or "
        "--for, and watch `bootfarm report --follow`");
  const CampaignOptions options{
      {integer_flag("-n", arguments.runs, 1, limits::runs),
       duration_flag("--for", arguments.duration), arguments.until_decided,
       shard_flag(arguments.shard, arguments.seed)},
      seed_flag(arguments.seed),
      jobs_flag(arguments.farm.jobs),
      arguments.folder,
      label_flags(arguments.labels),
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
