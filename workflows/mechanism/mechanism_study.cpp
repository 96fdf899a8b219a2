#include "workflows/mechanism/mechanism_study.hpp"

#include <fmt/core.h>

#include "host/experiment/sources.hpp"
#include "host/machines/command/tool_machine.hpp"
#include "host/mechanism/runs.hpp"
#include "host/mechanism/site_finder.hpp"
#include "host/mechanism/traced_run.hpp"
#include "host/system.hpp"
#include "parsers/mechanism/study_reader.hpp"
#include "workflows/campaign/admission.hpp"
#include "workflows/campaign/open_campaign.hpp"
#include "workflows/campaign/trial_boots.hpp"

namespace bootfarm::mechanism {

MechanismStudy::MechanismStudy(StudyOptions options, Observer& observer)
    : options_(std::move(options)), observer_(&observer) {
  if (folder_.exists()) {
    if (options_.folder)
      throw InputError("-o is for a study file, and this is a study's folder already");
    study_ = folder_.study();
    study_.view = read_view(study_.view, options_.overrides);
    lock_ = folder_.lock();
    return;
  }
  const ProfileSource source = load_study_source(options_.study, options_.overrides);
  study_ = read_study(source);
  folder_.path = options_.folder && StudyFolder{*options_.folder}.exists()
                     ? fs::path(*options_.folder)
                     : output_folder(options_.folder, study_.name);
  lock_ = folder_.lock();
  study_.is_sandboxed = !options_.no_sandbox;
  if (study_.is_sandboxed)
    require_sandbox();
  study_ = folder_.adopt(study_, folder_of(source));
}

MechanismStudy::~MechanismStudy() {
  remove_scratch(folder_.scratch());
}

SharedExperiment MechanismStudy::experiment_for(const std::string& job) const {
  ProcessSpec command{
      {fs::read_symlink("/proc/self/exe"), "mechanism", job, fs::absolute(folder_.path)}};
  if (study_.is_sandboxed)
    require_sandbox();
  else if (options_.no_sandbox)
    command.argv.emplace_back("--no-sandbox");
  else
    throw InputError(
        fmt::format("this study was begun without a sandbox; to go on so, run: bootfarm mechanism "
                    "--no-sandbox {}",
                    shell_path(folder_.path)));
  // The run keeps its own limit, so this deadline is only for a host that stands still.
  Profile profile{.name = job + "s",
                  .stages = {{.name = "judged", .deadline = limits::longest_duration}}};
  if (job == "golden")
    profile.gate.max_failures = 0;
  return std::make_shared<const Experiment>(
      Experiment{.source = {folder_.study_file()},
                 .rules = std::make_shared<const ConsoleRules>(std::move(profile)),
                 .machine = tool_machine(std::move(command)),
                 .needs = {.least_memory = limits::mib, .tasks = 3},
                 .ingredients = {{"study", study_.fingerprint}},
                 .is_repeatable = true});
}

std::vector<Golden> MechanismStudy::trace() {
  const size_t pairs = study_.pairs.size();
  size_t missing = 0;
  for (size_t pair = 0; pair < pairs; ++pair)
    missing += folder_.golden(pair) ? 0 : 1;
  if (missing > 0) {
    const SharedExperiment experiment = experiment_for("golden");
    observer_->note(fmt::format("{}: tracing {} twice, into {}", study_.name,
                                count_of(missing, "input"), folder_.path.string()));
    const TrialBoots runs(experiment, {.runs = pairs, .until_decided = true},
                          admit_jobs(options_.jobs, {experiment}, *observer_), *observer_);
    for (const RunRecord& record : runs.records())
      if (record.outcome.verdict == Verdict::fail)
        throw InputError(record.outcome.result);
  }
  std::vector<Golden> goldens(pairs);
  for (size_t pair = 0; pair < pairs; ++pair)
    goldens[pair] = folder_.golden(pair).value();
  return goldens;
}

Injection MechanismStudy::inject(const std::vector<Golden>& goldens) const {
  if (auto known = folder_.injection())
    return std::move(*known);
  std::vector<std::vector<Site>> sites(study_.programs.size());
  for (size_t program = 0; program < sites.size(); ++program) {
    sites[program] = find_program_sites(
        {.program = read_file(folder_.program_file(program), limits::program_bytes),
         .functions = study_.programs[program].functions});
    if (sites[program].empty())
      throw InputError(
          fmt::format("{} has no site for a fault; widen its `functions`, or compile it with -O0",
                      study_.programs[program].name));
  }
  Injection injection = draw_mutants(study_, sites, goldens);
  folder_.save(injection);
  return injection;
}

Ending MechanismStudy::run(const Injection& injection) {
  if (folder_.results().size() == injection.runs)
    return {};
  SharedExperiment experiment = experiment_for("mutant");
  const size_t jobs = admit_jobs(options_.jobs, {experiment}, *observer_);
  const CampaignFolder runs = folder_.campaign();
  std::vector<OpenCampaign> campaigns;
  campaigns.push_back(
      runs.exists()
          ? reopen_campaign(
                runs, [&](const Manifest& /*manifest*/) { return experiment; }, *observer_)
          : begin_campaign(
                {experiment, CampaignWriter::claim(runs.path),
                 draft_manifest(*experiment, {.runs = injection.runs}, study_.seed, jobs)},
                *observer_));
  if (!campaigns.front().experiment)
    return {};
  observer_->note(fmt::format("{}: running {}, {} at a time", study_.name,
                              count_of(injection.runs, "mutant"), jobs));
  return run_campaigns(campaigns, jobs, *observer_);
}

std::string golden_job(const StudyFolder& folder, const Study& study, uint64_t run) try {
  if (!folder.golden(run - 1))
    record_golden(folder, study, run - 1);
  return "\n";
} catch (const InputError& error) {
  return fmt::format("unfit\n{}", error.what());
}

std::string mutant_job(const StudyFolder& folder, const Study& study, uint64_t run) {
  const MutantResult result = run_mutant(folder, study, folder.mutant(run));
  return fmt::format("{}\n{}", result.failure == FailureType::none ? "" : name_of(result.failure),
                     result_text(result));
}

} // namespace bootfarm::mechanism
