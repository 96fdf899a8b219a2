#include "workflows/powercut/powercut.hpp"

#include "cli/flags.hpp"
#include "cli/terminal_observer.hpp"
#include "host/experiment/sources.hpp"

namespace bootfarm {

Exit powercut_command(const PowerCutArguments& arguments) {
  if (arguments.shard && !arguments.recording)
    throw InputError(
        "--shard needs --recording, the same for every shard, since no two recordings are alike; "
        "make one with -n 1");
  const CutOptions options{
      {.plan = {.runs = integer_flag("-n", arguments.states, 1, limits::crash_states),
                .shard = shard_flag(arguments.shard, arguments.seed)},
       .seed = seed_flag(arguments.seed),
       .jobs = jobs_flag(arguments.farm.jobs),
       .folder = arguments.folder,
       .labels = label_flags(arguments.labels),
       .keeps_disks = arguments.keep_disk},
      arguments.live,
      arguments.recording};
  const ProfileSource source = load_profile_source(arguments.profile, arguments.overrides);
  TerminalObserver observer(arguments.farm);
  return observer.report(cut_power(source, options, observer));
}

} // namespace bootfarm
