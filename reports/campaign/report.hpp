#pragma once

#include <functional>

#include "models/campaign/summary.hpp"
#include "models/causes/clue.hpp"
#include "reports/document.hpp"

namespace bootfarm {

/// What a report is made from.
struct CampaignView {
  const Series& series;
  const Summary& summary;
  /// The campaign's folder; empty for several or none.
  std::string folder;
  /// Where a run's console can be had: a command, or a file.
  std::function<std::string(uint64_t run)> console_of;
  std::vector<Clue> clues;
};

Conclusion conclude(const CampaignView& view);

/// Adds a campaign's row to a table of several.
void add_to_overview(Grid& overview, const CampaignView& view);

/// One line.
std::string json_report(const CampaignView& view);

/// A header for these stages, and then a row a run, passed on piece by piece.
std::string csv_header(const std::vector<std::string>& stages);
void csv_rows(const Series& series, const std::vector<std::string>& stages,
              const std::function<void(std::string_view)>& write);

/// For a campaign that was planned beside others, and whose folder is not there.
Conclusion conclude_missing(const Manifest& manifest);
std::string json_report_of_missing(const std::string& part, const std::string& reason);

} // namespace bootfarm
