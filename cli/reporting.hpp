#pragma once

#include "host/campaign/folder.hpp"

namespace bootfarm {

enum class Format : uint8_t { text, json, csv };

template <>
inline constexpr auto names<Format> = spellings("text", "json", "csv");

/// Prints a report for each list of folders, merged, and gives the worst decision. The scenarios of
/// a sensitivity study make one report.
Decision print_reports(const std::vector<std::vector<CampaignFolder>>& merges, Format format);

/// The command that prints a run's console.
std::string log_command_for(const fs::path& folder, uint64_t run);

} // namespace bootfarm
