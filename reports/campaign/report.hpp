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
  /// A run's console, where the format has room for one.
  std::function<std::string(uint64_t run)> read_console;
  /// A farm is at work on it, so it needs no `resume`.
  bool is_running = false;
};

Conclusion conclude(const CampaignView& view);

/// One line.
std::string json_report(const CampaignView& view);

/// The stages and measures of all campaigns that share one table.
struct CsvColumns {
  Words stages;
  Words measures;

  void add(const Manifest& manifest);
};

/// A header, and then a row a run, passed on piece by piece.
std::string csv_header(const CsvColumns& columns);
void csv_rows(const Series& series, const CsvColumns& columns,
              const std::function<void(std::string_view)>& write);

/// For a campaign that was planned beside others, and whose folder is not there.
Conclusion conclude_missing(const Manifest& manifest);
std::string json_report_of_missing(const std::string& part, const std::string& reason);

} // namespace bootfarm
