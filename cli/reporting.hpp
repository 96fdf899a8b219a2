#pragma once

#include "cli/commands.hpp"
#include "host/campaign/merging.hpp"
#include "reports/document.hpp"

namespace bootfarm {

enum class Format : uint8_t { text, json, csv, html, markdown, junit, kcidb };

template <>
inline constexpr auto names<Format> =
    spellings("text", "json", "csv", "html", "markdown", "junit", "kcidb");

/// How campaigns are reported.
struct ReportStyle {
  Format format = Format::text;
  /// A few lines of text, where a conclusion offers them.
  bool is_brief = false;
  /// A farm is at work on them.
  bool is_running = false;
};

/// By --format and --json.
Format format_flag(const FlagValue& typed, bool json);

/// As `find_merges`, but throws InputError for a path without a campaign.
Merges require_merges(const Words& paths);

/// A report for each series. The scenarios of a sensitivity study make one.
Document make_document(const Merges& merges, ReportStyle style, Scope scope = Scope::campaign);

/// Prints it, and gives its worst decision.
Decision print_document(const Document& document, Format format, bool is_brief = false);

/// The same for campaigns, whose CSV rows are printed as they are read.
Decision print_reports(const Merges& merges, ReportStyle style, Scope scope = Scope::campaign);

/// The command that prints a run's console, by the run's number in the series that `folders` make.
std::function<std::string(uint64_t)> log_commands(const Series& series,
                                                  const std::vector<CampaignFolder>& folders);

} // namespace bootfarm
