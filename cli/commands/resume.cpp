#include "cli/flags.hpp"
#include "cli/terminal_observer.hpp"
#include "host/bisect/bisect_folder.hpp"
#include "host/mechanism/study_folder.hpp"
#include "host/powercut/cut_folder.hpp"
#include "host/shake/shake_folder.hpp"
#include "workflows/powercut/powercut.hpp"

namespace bootfarm {

Exit resume_command(const ResumeArguments& arguments) {
  if (BisectFolder::exists(arguments.folder))
    return resume_hunt(arguments);
  if (ShakeFolder{arguments.folder}.exists())
    return resume_shake(arguments);
  if (mechanism::StudyFolder{arguments.folder}.exists())
    return mechanism_command({.words = {arguments.folder}, .farm = arguments.farm});
  TerminalObserver observer(arguments.farm);
  if (CutFolder{arguments.folder}.exists())
    return observer.report(resume_cuts(arguments.folder, arguments.overrides,
                                       jobs_flag(arguments.farm.jobs), observer));
  const CampaignResult result = resume_campaigns(arguments.folder, arguments.overrides,
                                                 jobs_flag(arguments.farm.jobs), observer);
  return observer.report(result.ending, find_merges({arguments.folder}), result.scope);
}

} // namespace bootfarm
