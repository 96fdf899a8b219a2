#pragma once

#include "workflows/campaign/open_campaign.hpp"

namespace bootfarm {

/// A few runs that are not kept, to measure or to learn from.
class Trial {
public:
  /// Runs them. Throws HostError if the host cannot, and Interrupted on a signal.
  /// With a `folder`, they are kept after all.
  Trial(const Subject& subject, Plan plan, size_t jobs, std::optional<uint64_t> seed = {},
        const FlagValue& folder = {});

  const std::vector<RunRecord>& records() const { return records_; }
  Stream console(const RunRecord& record) const;

private:
  ScratchFolder scratch_;
  CampaignFolder folder_;
  std::vector<RunRecord> records_;
};

struct Interrupted : std::exception {};

/// Throws Interrupted or HostError.
void throw_unless_finished(const Ending& ending);

} // namespace bootfarm
