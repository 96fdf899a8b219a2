#include "workflows/campaign/trial_boots.hpp"

#include <fmt/core.h>

#include "host/campaign/console_codec.hpp"
#include "host/system.hpp"
#include "workflows/campaign/admission.hpp"
#include "workflows/campaign/experiments.hpp"
#include "workflows/campaign/open_campaign.hpp"
#include "workflows/campaign/runner.hpp"

namespace bootfarm {

TrialBoots::TrialBoots(const SharedExperiment& experiment, Plan plan, size_t jobs,
                       Observer& observer, std::optional<uint64_t> seed,
                       const std::optional<std::string>& folder)
    : folder_{folder.value_or(scratch_.path())} {
  std::vector<OpenCampaign> campaigns;
  campaigns.push_back(
      begin_campaign({experiment, CampaignWriter::claim(folder_.path),
                      draft_manifest(*experiment, plan, seed.value_or(random_seed()), jobs)},
                     observer));
  throw_unless_finished(run_campaigns(campaigns, jobs, observer, true));
  folder_.read_runs([&](const RunRecord& record) {
    if (record.outcome.verdict != Verdict::error)
      records_.push_back(record);
  });
}

Stream TrialBoots::console(const RunRecord& record) const {
  return console_stream(folder_.console_file(), record.console);
}

std::string TrialBoots::text(const RunRecord& record) const {
  return console_text(folder_.console_file(), record.console);
}

double measure_runs_per_hour(const ProfileSource& source, std::optional<size_t> wanted_jobs,
                             Observer& observer) {
  const SharedExperiment experiment = prepare_profile(source, observer);
  const size_t jobs = admit_jobs(wanted_jobs, {experiment}, observer);
  observer.note(fmt::format("timing a few boots, {} at a time", jobs));
  const TrialBoots trial(experiment, {.runs = 10 * jobs, .duration = 10s}, jobs, observer);
  double busy_s = 0;
  for (const RunRecord& record : trial.records())
    busy_s += to_seconds(record.ended - record.launched);
  if (std::ranges::any_of(trial.records(), [](const RunRecord& record) {
        return record.outcome.verdict == Verdict::fail;
      }))
    observer.note("warning: some of these boots failed; `bootfarm doctor` tells why");
  return 3600 * static_cast<double>(jobs * trial.records().size()) / busy_s;
}

} // namespace bootfarm
