#include <future>

#include <fmt/format.h>

#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "cli/trial.hpp"
#include "host/mechanism/runs.hpp"
#include "host/mechanism/state_file.hpp"
#include "host/mechanism/traced_run.hpp"
#include "host/shipped.hpp"
#include "host/system.hpp"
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

GoldenSpectra spectra_of(const Profiler& profiler) {
  return {shares_of(profiler.state_counts()), shares_of(profiler.branch_counts()),
          profiler.leaf_calls, profiler.leaf_states};
}

void count_spectra(const StudyFolder& folder, Findings& findings) {
  const Study& study = findings.study;
  for (size_t program = 0; program < study.programs.size(); ++program) {
    Profiler pooled(study.view.k);
    for (size_t pair = 0; pair < study.pairs.size(); ++pair) {
      if (study.pairs[pair].program != program)
        continue;
      Profiler own(study.view.k);
      StateReader reader(folder.states_file(pair));
      for (States states = reader.next(); !states.empty(); states = reader.next())
        own.add(states);
      pooled += own;
      findings.spectra.push_back(spectra_of(own));
    }
    findings.pooled.push_back(spectra_of(pooled));
  }
}

/// Reads what the folder has of the steps up to `only`, and runs nothing.
Exit print_findings(const StudyFolder& folder, Study study, std::optional<Step> only,
                    Format format) {
  const Step last = only.value_or(Step::reliability);
  Findings findings{std::move(study)};
  for (size_t pair = 0; pair == findings.goldens.size() && pair < findings.study.pairs.size();
       ++pair)
    if (auto golden = folder.golden(pair))
      findings.goldens.push_back(std::move(*golden));
  const bool is_traced = findings.goldens.size() == findings.study.pairs.size();
  if (is_traced && (last == Step::spectra || last >= Step::cluster ||
                    (last == Step::trace && format == Format::csv)))
    count_spectra(folder, findings);
  if (is_traced && last >= Step::inject)
    findings.injection = folder.injection();
  if (findings.injection && last >= Step::run)
    findings.results = folder.results();
  if (findings.injection && last >= Step::classify)
    findings.strata = stratify(findings.study, *findings.injection, findings.results);
  if (findings.injection && last >= Step::cluster &&
      findings.results.size() == findings.injection->runs)
    findings.clusters = find_clusters(findings.study, findings.spectra, findings.strata);
  if (findings.clusters && last == Step::reliability)
    findings.reliability = find_reliability(findings.study, findings.strata, *findings.clusters);
  const Conclusion conclusion = conclude(findings, only, folder.path);
  if (format == Format::csv)
    print(csv_report(findings));
  else
    print_document({{conclusion}}, format);
  return exit_for(conclusion.decision);
}

/// Does the work that a study's folder lacks, under its lock.
class Researcher {
public:
  Researcher(StudyFolder folder, const MechanismArguments& arguments)
      : folder_(std::move(folder)), arguments_(&arguments), study_(folder_.study()) {}

  std::vector<Golden> trace() {
    std::vector<std::optional<Golden>> known;
    for (size_t pair = 0; pair < study_.pairs.size(); ++pair)
      known.push_back(folder_.golden(pair));
    if (const size_t missing = std::ranges::count(known, false, &std::optional<Golden>::has_value);
        missing > 0) {
      prepare_to_run();
      say(fmt::format("{}: tracing {} twice, into {}", study_.name, count_of(missing, "input"),
                      folder_.path.string()));
      std::atomic<size_t> next = 0;
      const auto work = [&] {
        try {
          for (size_t pair = next++; pair < known.size(); pair = next++)
            known[pair] = known[pair] ? known[pair] : record_golden(folder_, study_, pair);
        } catch (const std::exception&) {
          next = known.size();
          throw;
        }
      };
      std::vector<std::future<void>> workers;
      while (workers.size() < std::min(missing, jobs()))
        workers.push_back(std::async(std::launch::async, work));
      for (auto& worker : workers)
        worker.get();
    }
    std::vector<Golden> goldens;
    goldens.reserve(known.size());
    for (auto& golden : known)
      goldens.push_back(std::move(golden).value());
    return goldens;
  }

  Injection inject(const std::vector<Golden>& goldens) const {
    if (auto known = folder_.injection())
      return std::move(*known);
    std::vector<std::vector<Site>> sites(study_.programs.size());
    for (size_t program = 0; program < sites.size(); ++program) {
      const Code code = folder_.code(program);
      const Pattern wanted(study_.programs[program].functions);
      for (const Function& function : code.functions)
        if (wanted.matches(function.name))
          std::ranges::move(find_sites(code, function), std::back_inserter(sites[program]));
      if (sites[program].empty())
        throw InputError(
            fmt::format("{} has no site for a fault; widen its `functions`, or compile it with -O0",
                        study_.programs[program].name));
    }
    Injection injection = draw_mutants(study_, sites, goldens);
    folder_.save(injection);
    return injection;
  }

  Ending run(const Injection& injection, Conductor& conductor) {
    if (folder_.results().size() == injection.runs)
      return {};
    prepare_to_run();
    const Subject subject{mutant_profile(folder_),
                          std::make_shared<const Experiment>(mutant_experiment(folder_, study_))};
    const size_t admitted = admit_jobs(arguments_->farm.jobs, {subject});
    const CampaignFolder runs = folder_.campaign();
    std::vector<OpenCampaign> campaigns;
    campaigns.push_back(runs.exists()
                            ? reopen_campaign(runs, subject.experiment)
                            : begin_campaign(subject, CampaignWriter::claim(runs.path),
                                             draft_manifest(subject, {.runs = injection.runs},
                                                            study_.seed, admitted)));
    say(fmt::format("{}: running {}, {} at a time", study_.name, count_of(injection.runs, "mutant"),
                    admitted));
    return conductor.conduct(campaigns, admitted);
  }

  ~Researcher() { remove_scratch(folder_.scratch()); }

private:
  size_t jobs() const {
    return integer_flag("-j", arguments_->farm.jobs, 1, limits::jobs).value_or(usable_cores());
  }

  void prepare_to_run() const {
    if (study_.is_sandboxed)
      require_sandbox();
    else if (!arguments_->no_sandbox)
      throw InputError(
          fmt::format("this study was begun without a sandbox; to go on so, run: bootfarm "
                      "mechanism --no-sandbox {}",
                      shell_quote(folder_.path.string())));
  }

  StudyFolder folder_;
  const MechanismArguments* arguments_;
  Study study_;
};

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
