#include <fmt/format.h>

#include "workflows/campaign/open_campaign.hpp"
#include "cli/flags.hpp"
#include "workflows/mechanism/mechanism_study.hpp"
#include "cli/terminal.hpp"
#include "host/mechanism/findings.hpp"
#include "host/mechanism/runs.hpp"
#include "host/mechanism/state_file.hpp"
#include "host/mechanism/traced_run.hpp"
#include "host/experiment/sources.hpp"
#include "models/errors.hpp"
#include "parsers/mechanism/study_reader.hpp"
#include "reports/mechanism/report.hpp"

namespace bootfarm {
namespace mechanism {
namespace {

Format study_format(const FarmArguments& farm) {
  const Format format = format_flag(farm.format, farm.json);
  if (format > Format::markdown)
    throw InputError(
        "--format: a study has no verdict for that one; use text, json, csv, html or markdown");
  return format;
}

Exit print_findings(const StudyFolder& folder, Study study, std::optional<Step> only,
                    Format format) {
  // The rows of a trace are its spectra.
  const Step last = only == Step::trace && format == Format::csv ? Step::spectra
                                                                 : only.value_or(Step::reliability);
  const Findings findings = read_findings(folder, std::move(study), last);
  const Conclusion conclusion = conclude(findings, only, folder.path);
  if (format == Format::csv)
    print(csv_report(findings));
  else
    print_document({{conclusion}}, format);
  return exit_for(conclusion.decision);
}

/// What the farm starts for each run.
Exit run_one(const StudyFolder& folder, const MechanismArguments& arguments) {
  const char* from_farm = secure_getenv("BOOTFARM_RUN");
  const auto run = integer_flag(
      "--run", arguments.run || from_farm == nullptr ? arguments.run : from_farm, 1, limits::runs);
  if (!run || !folder.exists())
    throw InputError(
        "give a study's folder and a mutant's number, as in: bootfarm mechanism mutant runs/study "
        "--run 17");
  Study study = folder.study();
  study.is_sandboxed = study.is_sandboxed || !arguments.no_sandbox;
  const Mutant mutant = folder.mutant(*run);
  const Pair& pair = study.pairs.at(mutant.pair);
  if (arguments.save) {
    replace_file(*arguments.save, folder.mutated(pair.program, mutant.site));
    fs::permissions(*arguments.save, fs::perms::owner_exec, fs::perm_options::add);
  } else {
    print(result_line(run_mutant(folder, study, mutant)));
  }
  say(fmt::format("{} at {:#x} in {}, for {}", name_of(mutant.site.kind), mutant.site.address(),
                  mutant.site.function, pair.name));
  return Exit::success;
}

Exit print_states(const StudyFolder& folder, const Study& study, const std::string& name) {
  const auto pair = std::ranges::find(study.pairs, name, &Pair::name);
  if (pair == study.pairs.end())
    throw InputError(fmt::format("--states: there is no input '{}'; give one as in {}", name,
                                 study.pairs.front().name));
  const Code code = folder.code(pair->program);
  StateReader reader(folder.states_file(pair - study.pairs.begin()));
  print(states_header);
  for (States states = reader.next(); !states.empty(); states = reader.next())
    for (const State& state : states)
      print(state_row(state, code));
  return Exit::success;
}

} // namespace
} // namespace mechanism

Exit mechanism_command(const MechanismArguments& arguments) {
  using namespace mechanism;
  const Words& words = arguments.words;
  StudyFolder folder{words.back()};
  if (words.size() == 2 && words.front() == "mutant")
    return run_one(folder, arguments);
  const auto only = words.size() == 2 ? from_name<Step>(words.front()) : std::nullopt;
  if (words.size() > 1 && !only)
    throw InputError(fmt::format("give a study, after at most one of these steps: {}",
                                 fmt::join(names<Step>, ", ")));
  const Format format = study_format(arguments.farm);
  Conductor conductor(arguments.farm);
  const bool has_begun = folder.exists();
  if (has_begun && arguments.folder)
    throw InputError("-o is for a study file, and this is a study's folder already");
  const auto source =
      has_begun ? ProfileSource{} : load_study_source(words.back(), arguments.overrides);
  Study study = has_begun ? folder.study() : read_study(source);
  if (has_begun)
    study.view = read_view(study.view, arguments.overrides);
  else
    folder.path = arguments.folder && StudyFolder{*arguments.folder}.exists()
                      ? fs::path(*arguments.folder)
                      : output_folder(arguments.folder, study.name);
  const Fd lock = folder.lock();
  if (!has_begun) {
    study.is_sandboxed = !arguments.no_sandbox;
    if (study.is_sandboxed)
      require_sandbox();
    study = folder.adopt(study, folder_of(source));
  }

  Researcher researcher(folder, arguments);
  const auto goldens = researcher.trace();
  if (arguments.states)
    return print_states(folder, study, *arguments.states);
  Ending ending;
  if (only.value_or(Step::run) >= Step::inject) {
    const Injection injection = researcher.inject(goldens);
    if (only != Step::inject)
      ending = researcher.run(injection, conductor);
  }
  return conductor.finish(ending, print_findings(folder, std::move(study), only, format));
}

Exit report_study(const std::string& path, const FarmArguments& farm) {
  const mechanism::StudyFolder folder{path};
  return mechanism::print_findings(folder, folder.study(), std::nullopt,
                                   mechanism::study_format(farm));
}

} // namespace bootfarm
