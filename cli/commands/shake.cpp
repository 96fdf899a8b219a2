#include "workflows/shake/shake.hpp"

#include "cli/flags.hpp"
#include "cli/terminal_observer.hpp"
#include "host/experiment/sources.hpp"
#include "reports/shake_report.hpp"

namespace bootfarm {
namespace {

Exit finish_shake(const ShakeEnding& end, const FarmArguments& farm, TerminalObserver& observer) {
  Manifest manifest = end.folder.step(1).manifest();
  manifest.profile.resize(std::min(manifest.profile.rfind(" step "), manifest.profile.size()));
  const Document document{{conclude(end.folder.result(), manifest, end.folder.path)}};
  return observer.finish(end.ending,
                         exit_for(print_document(document, format_flag(farm.format, farm.json))));
}

} // namespace

Exit shake_command(const ShakeArguments& arguments) {
  const CampaignOptions options{{integer_flag("-n", arguments.runs, 1, limits::shaken_runs)},
                                seed_flag(arguments.seed),
                                jobs_flag(arguments.farm.jobs),
                                arguments.folder};
  const ProfileSource source = load_profile_source(arguments.profile, arguments.overrides);
  TerminalObserver observer(arguments.farm);
  return finish_shake(shake(source, options, observer), arguments.farm, observer);
}

Exit resume_shake(const ResumeArguments& arguments) {
  TerminalObserver observer(arguments.farm);
  return finish_shake(resume_shaking({arguments.folder}, arguments.overrides,
                                     jobs_flag(arguments.farm.jobs), observer),
                      arguments.farm, observer);
}

Exit report_shake(const std::string& path, const FarmArguments& farm) {
  TerminalObserver observer(farm);
  return finish_shake({{}, {path}}, farm, observer);
}

} // namespace bootfarm
