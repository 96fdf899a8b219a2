#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/reporting.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"

namespace bootfarm {

Exit report_command(const ReportArguments& arguments) {
  const auto format = arguments.json
                          ? Format::json
                          : from_name<Format>(lower_case(arguments.format.value_or("text")));
  if (!format)
    throw InputError(fmt::format("--format: '{}' is unknown; use one of: {}", *arguments.format,
                                 fmt::join(names<Format>, ", ")));
  // Folders that are named one by one are merged. Those inside a folder go by their profiles.
  std::map<std::string, std::vector<CampaignFolder>> by_profile;
  for (const auto& path : arguments.folders)
    for (const CampaignFolder& folder : require_campaigns(path))
      by_profile[folder.path == path ? "" : folder.path.filename().string()].push_back(folder);
  std::vector<std::vector<CampaignFolder>> merges;
  merges.reserve(by_profile.size());
  for (auto& [name, folders] : by_profile)
    merges.push_back(std::move(folders));
  return exit_for(print_reports(merges, *format));
}

} // namespace bootfarm
