#include "workflows/mechanism/mechanism_study.hpp"

#include <future>

#include <fmt/format.h>

#include "workflows/campaign/open_campaign.hpp"
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "host/mechanism/runs.hpp"
#include "host/mechanism/traced_run.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"

namespace bootfarm::mechanism {

std::vector<Golden> Researcher::trace() {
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

Injection Researcher::inject(const std::vector<Golden>& goldens) const {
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

Ending Researcher::run(const Injection& injection, Conductor& conductor) {
  if (folder_.results().size() == injection.runs)
    return {};
  prepare_to_run();
  const Subject subject{mutant_profile(folder_),
                        std::make_shared<const Experiment>(mutant_experiment(folder_, study_))};
  const size_t admitted = admit_jobs(std::to_string(jobs()), {subject});
  const CampaignFolder runs = folder_.campaign();
  std::vector<OpenCampaign> campaigns;
  campaigns.push_back(
      runs.exists() ? reopen_campaign(runs, [&](const Manifest& /*manifest*/) { return subject; })
                    : begin_campaign(subject, CampaignWriter::claim(runs.path),
                                     draft_manifest(subject, {.runs = injection.runs}, study_.seed,
                                                    admitted)));
  if (!campaigns.front().experiment)
    return {};
  say(fmt::format("{}: running {}, {} at a time", study_.name, count_of(injection.runs, "mutant"),
                  admitted));
  return conductor.conduct(campaigns, admitted);
}

Researcher::~Researcher() {
  remove_scratch(folder_.scratch());
}

size_t Researcher::jobs() const {
  return integer_flag("-j", arguments_->farm.jobs, 1, limits::jobs).value_or(usable_cores());
}

void Researcher::prepare_to_run() const {
  if (study_.is_sandboxed)
    require_sandbox();
  else if (!arguments_->no_sandbox)
    throw InputError(
        fmt::format("this study was begun without a sandbox; to go on so, run: bootfarm "
                    "mechanism --no-sandbox {}",
                    shell_path(folder_.path)));
}

} // namespace bootfarm::mechanism
