#include "cli/flags.hpp"
#include "cli/terminal_observer.hpp"
#include "host/experiment/sources.hpp"

namespace bootfarm {

Exit sensitivity_command(const SensitivityArguments& arguments) {
  const CampaignOptions options{{integer_flag("-n", arguments.runs, 1, limits::runs)},
                                seed_flag(arguments.seed),
                                jobs_flag(arguments.farm.jobs),
                                arguments.folder};
  const ProfileSource source = load_profile_source(arguments.profile, arguments.overrides);
  TerminalObserver observer(arguments.farm);
  return observer.report(study_sensitivity(source, arguments, options, observer));
}

} // namespace bootfarm
