#include "cli/trial.hpp"

#include "cli/flags.hpp"
#include "host/campaign/console_codec.hpp"
#include "models/errors.hpp"

namespace bootfarm {

Trial::Trial(const Subject& subject, Plan plan, size_t jobs) {
  std::vector<OpenCampaign> campaigns;
  campaigns.push_back(begin_campaign(subject, CampaignWriter::claim(scratch_.path()),
                                     draft_manifest(subject, plan, seed_flag({}), jobs)));
  const Ending ending = Conductor({}).conduct(campaigns, jobs);
  if (ending.reason == StopReason::interrupted)
    throw Interrupted();
  if (ending.reason == StopReason::host_error)
    throw HostError(ending.message);
  const CampaignWriter& writer = campaigns.front().writer;
  read_journal(writer.folder().journal_file(), writer.manifest(), [&](const JournalEntry& entry) {
    if (const auto* record = std::get_if<RunRecord>(&entry);
        record != nullptr && record->outcome.verdict != Verdict::error)
      records_.push_back(*record);
  });
}

Stream Trial::console(const RunRecord& record) const {
  Stream stream;
  read_console(
      CampaignFolder{scratch_.path()}.console_file(), record.console,
      [&](const Stream& block) { stream.insert(stream.end(), block.begin(), block.end()); });
  return stream;
}

} // namespace bootfarm
