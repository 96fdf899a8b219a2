#include "workflows/campaign/trial_boots.hpp"

#include "cli/flags.hpp"
#include "host/campaign/console_codec.hpp"
#include "models/errors.hpp"

namespace bootfarm {

void throw_unless_finished(const Ending& ending) {
  if (ending.reason == StopReason::interrupted)
    throw Interrupted();
  if (ending.reason == StopReason::host_error)
    throw HostError(ending.message);
}

Trial::Trial(const Subject& subject, Plan plan, size_t jobs, std::optional<uint64_t> seed,
             const FlagValue& folder)
    : folder_{folder.value_or(scratch_.path())} {
  std::vector<OpenCampaign> campaigns;
  campaigns.push_back(
      begin_campaign(subject, CampaignWriter::claim(folder_.path),
                     draft_manifest(subject, plan, seed ? *seed : seed_flag({}), jobs)));
  throw_unless_finished(Conductor({}).conduct(campaigns, jobs));
  folder_.read_runs([&](const RunRecord& record) {
    if (record.outcome.verdict != Verdict::error)
      records_.push_back(record);
  });
}

Stream Trial::console(const RunRecord& record) const {
  return console_stream(folder_.console_file(), record.console);
}

} // namespace bootfarm
