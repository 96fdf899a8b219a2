#include <fmt/format.h>

#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "cli/terminal_observer.hpp"
#include "host/mechanism/findings.hpp"
#include "host/mechanism/runs.hpp"
#include "host/mechanism/site_finder.hpp"
#include "host/mechanism/state_file.hpp"
#include "models/errors.hpp"
#include "reports/mechanism/report.hpp"
#include "workflows/mechanism/mechanism_study.hpp"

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

/// Runs one mutant for the user, or one job for the farm.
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
  if (!arguments.run && !arguments.save) {
    print((arguments.words.front() == "golden" ? golden_job : mutant_job)(folder, study, *run));
    return Exit::success;
  }
  const Mutant mutant = folder.mutant(*run);
  const Pair& pair = study.pairs.at(mutant.pair);
  if (arguments.save) {
    replace_file(*arguments.save, folder.mutated(pair.program, mutant.site));
    fs::permissions(*arguments.save, fs::perms::owner_exec, fs::perm_options::add);
  } else {
    print(fmt::format("{}{}\n", result_marker, result_text(run_mutant(folder, study, mutant))));
  }
  const Results results = folder.results();
  say(fmt::format(
      "{} at {} in {}, for {}: {}{}", name_of(mutant.site.kind), mutant.site.location(),
      mutant.site.function, pair.name, mutant.site.change(),
      results.contains(*run) && results.at(*run).differs_untraced ? untraced_warning : ""));
  return Exit::success;
}

Exit print_sites(const std::string& path, const MechanismArguments& arguments) {
  std::string program = read_file(path, limits::program_bytes);
  try {
    print_document(
        {{{.rows = site_rows(find_program_sites(
               {std::move(program), {}, arguments.functions.value_or(""), arguments.source}))}}},
        Format::csv);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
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
  if (words.size() == 2 && (words.front() == "mutant" || words.front() == "golden"))
    return run_one({words.back()}, arguments);
  if (words.size() == 2 && words.front() == "sites")
    return print_sites(words.back(), arguments);
  const auto only = words.size() == 2 ? from_name<Step>(words.front()) : std::nullopt;
  if (words.size() > 1 && !only)
    throw InputError(fmt::format("give a study, after at most one of these steps: {}",
                                 fmt::join(names<Step>, ", ")));
  const Format format = study_format(arguments.farm);
  TerminalObserver observer(arguments.farm);
  MechanismStudy work({words.back(), arguments.overrides, arguments.folder,
                       jobs_flag(arguments.farm.jobs), arguments.no_sandbox},
                      observer);
  const auto goldens = work.trace();
  if (arguments.states)
    return print_states(work.folder(), work.study(), *arguments.states);
  Ending ending;
  if (only.value_or(Step::run) >= Step::inject) {
    const mechanism::Injection injection = work.inject(goldens);
    if (only != Step::inject)
      ending = work.run(injection);
  }
  return observer.finish(ending, print_findings(work.folder(), work.study(), only, format));
}

Exit report_study(const std::string& path, const FarmArguments& farm) {
  const mechanism::StudyFolder folder{path};
  return mechanism::print_findings(folder, folder.study(), std::nullopt,
                                   mechanism::study_format(farm));
}

} // namespace bootfarm
