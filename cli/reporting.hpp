#pragma once

#include "cli/commands/commands.hpp"
#include "host/campaign/merging.hpp"
#include "reports/document.hpp"

namespace bootfarm {

enum class Format : uint8_t { text, json, csv, html, markdown, junit, kcidb };

template <>
inline constexpr auto names<Format> = spellings("text", "json", "csv", "html", "markdown", "junit",
                                                "kcidb");

/// By --format and --json.
Format format_flag(const FlagValue& typed, bool json);

/// As `find_merges`, but throws InputError for a path without a campaign.
Merges require_merges(const Words& paths);

/// A report for each series. The scenarios of a sensitivity study make one.
Document make_document(const Merges& merges);

/// Prints it in any format but CSV, and gives its worst decision.
Decision print_document(const Document& document, Format format);

/// The same, in any format.
Decision print_reports(const Merges& merges, Format format, Scope scope = Scope::campaign);

/// The command that prints a run's console.
std::string log_command_for(const fs::path& folder, uint64_t run);
/// The same, by a run's number in the series that `folders` make.
std::function<std::string(uint64_t)> log_commands(const Series& series,
                                                  const std::vector<CampaignFolder>& folders);

} // namespace bootfarm
