#include "cli/flags.hpp"
#include "cli/terminal_observer.hpp"
#include "host/experiment/sources.hpp"
#include "workflows/mutation.hpp"

namespace bootfarm {

Exit sensitivity_command(const SensitivityArguments& arguments) {
  if (arguments.mutate
          ? !arguments.faults.empty() || arguments.sweep
          : arguments.min_score || arguments.functions || arguments.debug_file || arguments.source)
    throw InputError(
        "--min-score, --functions, --debug-file and --source go with --mutate, and --fault and "
        "--sweep without it");
  if (arguments.source && !fs::is_directory(*arguments.source))
    throw InputError("--source: " + *arguments.source + " is no folder");
  const CampaignOptions options{
      {integer_flag("-n", arguments.runs, 1,
                    arguments.mutate ? limits::image_mutants : limits::runs)},
      seed_flag(arguments.seed),
      jobs_flag(arguments.farm.jobs),
      arguments.folder};
  const ProfileSource source = load_profile_source(arguments.profile, arguments.overrides);
  TerminalObserver observer(arguments.farm);
  if (arguments.mutate)
    return observer.report(study_mutants(
        source,
        {*arguments.mutate, arguments.debug_file, arguments.source,
         arguments.functions.value_or(""), share_flag("--min-score", arguments.min_score)},
        options, observer));
  return observer.report(study_sensitivity(source, arguments, options, observer));
}

} // namespace bootfarm
