#include "cli/reporting.hpp"

#include <fmt/core.h>

#include "cli/terminal.hpp"
#include "models/text.hpp"
#include "reports/campaign_report.hpp"
#include "reports/study_report.hpp"

namespace bootfarm {
namespace {

/// Those of all campaigns, so that one table holds them.
std::vector<std::string> all_stages(const std::vector<std::vector<CampaignFolder>>& merges) {
  std::vector<std::string> stages;
  for (const auto& folders : merges)
    for (const auto& stage : folders.front().manifest().stages)
      if (std::find(stages.begin(), stages.end(), stage) == stages.end())
        stages.push_back(stage);
  return stages;
}

Decision print_study(const std::vector<std::vector<CampaignFolder>>& scenarios, Format format) {
  Study study;
  std::map<size_t, fs::path> folders;
  for (const auto& parts : scenarios) {
    const Series series = load_series(parts);
    study.add(series);
    folders[series.manifest().scenario.value().place] = parts.front().path;
    for (const auto& damage : series.damage())
      say("warning: " + damage);
  }
  const auto console_of = [&](const Scenario& scenario, uint64_t run) {
    return log_command_for(folders.at(scenario.place), run);
  };
  print(format == Format::json ? json_report(study) : text_report(study, console_of));
  return study.decision();
}

} // namespace

std::string log_command_for(const fs::path& folder, uint64_t run) {
  const std::string path = folder.string();
  return fmt::format("bootfarm log {} {}", shell_quote(path.starts_with("-") ? "./" + path : path),
                     run);
}

Decision print_reports(const std::vector<std::vector<CampaignFolder>>& merges, Format format) {
  const bool is_study = merges.size() > 1 && std::ranges::all_of(merges, [](const auto& folders) {
                          return folders.front().manifest().scenario.has_value();
                        });
  if (is_study && format != Format::csv)
    return print_study(merges, format);
  const auto stages = all_stages(merges);
  Study study;
  Decision worst = Decision::accept;
  for (const auto& folders : merges) {
    const Series series = load_series(folders);
    const Summary summary = summarise(series);
    const auto console_of = [&](uint64_t run) {
      const auto& offsets = series.offsets();
      const auto part = std::lower_bound(offsets.begin(), offsets.end(), run) - offsets.begin() - 1;
      return log_command_for(folders.at(part).path, run - offsets.at(part));
    };
    const CampaignView view{series, summary,
                            folders.size() == 1 ? folders.front().path.string() : "", console_of};
    const bool is_first = &folders == merges.data();
    if (format == Format::csv) {
      print(is_first ? csv_header(stages) : "");
      csv_rows(series, stages, print);
    } else {
      print(format == Format::json ? json_report(view)
                                   : (is_first ? "" : "\n") + text_report(view));
    }
    for (const auto& damage : series.damage())
      say("warning: " + damage);
    worst = std::max(worst, summary.decision);
    if (is_study)
      study.add(series);
  }
  return is_study ? study.decision() : worst;
}

} // namespace bootfarm
