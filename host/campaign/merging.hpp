#pragma once

#include "host/campaign/folder.hpp"
#include "models/campaign/live_figures.hpp"
#include "models/campaign/series.hpp"

namespace bootfarm {

/// Each list of folders is merged into one series.
using Merges = std::vector<std::vector<CampaignFolder>>;

/// Folders that are named one by one are merged. Those inside a folder go by their names, and
/// shards by their profiles. A path without a campaign adds nothing.
Merges find_merges(const std::vector<std::string>& paths);

/// As `missing_parts`, for folders that were found inside another.
std::vector<Manifest> missing_beside(const Merges& merges);

/// Reads the folders of one merge under the gate of the first. Throws InputError if they differ in
/// fingerprint or repeat runs.
Series load_series(const std::vector<CampaignFolder>& folders, Scope scope = Scope::campaign);

/// The figures of a merge whose folders are still being written. Each record is read once.
class LiveMerge {
public:
  explicit LiveMerge(const Manifest& first) : figures_(first) {}

  /// Reads what is new, in folders that are new too. Throws as `load_series` does.
  Merge update(const std::vector<CampaignFolder>& folders);

  /// Without a tally, for which there is the merge.
  const LiveFigures& figures() const { return figures_; }

private:
  struct Part {
    Tally tally;
    uint64_t bytes_read = 0;
    uint64_t lost_at_end = 0;
  };

  void read_on(const CampaignFolder& folder, const Manifest& manifest, Part& part);

  std::map<std::string, Part> parts_;
  LiveFigures figures_;
  Executions executions_;
};

} // namespace bootfarm
