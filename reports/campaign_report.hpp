#pragma once

#include <functional>

#include "models/campaign/summary.hpp"

namespace bootfarm {

/// What a report is made from.
struct CampaignView {
  const Series& series;
  const Summary& summary;
  /// The campaign's folder; empty for several or none.
  std::string folder;
  /// Where a run's console can be had: a command, or a file.
  std::function<std::string(uint64_t run)> console_of;
};

/// Leads with the decision and ends with the next step. Safe for a terminal.
std::string text_report(const CampaignView& view);

/// One line.
std::string json_report(const CampaignView& view);

/// A header for these stages, and then a row a run, passed on piece by piece.
std::string csv_header(const std::vector<std::string>& stages);
void csv_rows(const Series& series, const std::vector<std::string>& stages,
              const std::function<void(std::string_view)>& write);

/// "fails at most 1 boot in 167".
std::string in_words(double lower_bound);

/// "after stage 'kernel'".
std::string after_stage(const std::vector<std::string>& stages, std::optional<size_t> stage);

/// The first lines of an excerpt, or its last, indented.
std::string quote_lines(std::string_view excerpt, size_t lines, bool from_start);

} // namespace bootfarm
