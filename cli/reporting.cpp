#include "cli/reporting.hpp"

#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "host/powercut/cut_folder.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "reports/campaign/report.hpp"
#include "reports/phrases.hpp"
#include "reports/powercut/report.hpp"
#include "reports/sensitivity/report.hpp"
#include "workflows/explain.hpp"

namespace bootfarm {
namespace {

/// The stages of all campaigns, so that one table holds them.
std::vector<std::string> all_stages(const Merges& merges) {
  std::vector<std::string> stages;
  for (const auto& folders : merges)
    for (const auto& stage : folders.front().manifest().stages)
      if (std::find(stages.begin(), stages.end(), stage) == stages.end())
        stages.push_back(stage);
  return stages;
}

Decision worst_of(const Document& document) {
  return std::ranges::max_element(document.conclusions, {}, &Conclusion::decision)->decision;
}

Conclusion conclude_cuts(const Series& series, const std::vector<CampaignFolder>& folders) {
  const CutFolder first{folders.front().path};
  CutStudy study{series, first.plan()};
  if (study.plan.method == CutMethod::recorded && study.plan.obstacle.empty())
    study.recording = first.writes(study.plan);
  if (study.plan.choice.cuts.size() != series.manifest().plan.runs)
    throw InputError(first.plan_file().string() +
                     " is not this campaign's; restore it from a copy");
  study.plan.findings.clear();
  for (const CampaignFolder& folder : folders)
    for (CutFinding& finding : CutFolder{folder.path}.plan().findings) {
      finding.folder = finding.folder.empty() ? folder.path : folder.path / finding.folder;
      for (std::string& disk : finding.kept_disks)
        disk = folder.path / disk;
      study.plan.findings.push_back(std::move(finding));
    }
  return conclude(CutView{study, first.path, log_commands(series, folders)});
}

/// One series is in memory at a time, and `see` gets each.
Document gather(const Merges& merges, Scope scope, const std::function<void(const Series&)>& see) {
  const bool is_study = std::ranges::all_of(merges, [&](const auto& folders) {
    return (merges.size() > 1 || folders.front().is_inner) && folders.front().manifest().scenario;
  });
  Document document;
  Grid overview;
  Sensitivity study;
  std::map<size_t, fs::path> scenario_folders;
  for (const auto& folders : merges) {
    const Series series = load_series(folders, scope);
    see(series);
    for (const auto& damage : series.damage())
      say("warning: " + damage);
    if (is_study) {
      study.add(series);
      scenario_folders[series.manifest().scenario.value().place] = folders.front().path;
      continue;
    }
    // A step of a shrinking lies within such a folder, and is reported as any other campaign.
    if (series.manifest().source.cut != CutMethod::none &&
        fs::canonical(folders.front().path).parent_path().filename() != "shrinking") {
      document.conclusions.push_back(conclude_cuts(series, folders));
      continue;
    }
    const Summary summary = summarise(series);
    const CampaignView view{series, summary,
                            folders.size() == 1 ? folders.front().path.string() : "",
                            log_commands(series, folders), explain_series(series, folders)};
    document.conclusions.push_back(conclude(view));
    add_to_overview(overview, view);
  }
  for (const Manifest& missing : missing_beside(merges)) {
    if (is_study)
      study.gaps_of_parts.push_back(fmt::format("the folder '{}' is missing", missing.profile));
    else
      document.conclusions.push_back(conclude_missing(missing));
  }
  if (is_study)
    document.conclusions.push_back(conclude(study, [&](const Scenario& scenario, uint64_t run) {
      return log_command_for(scenario_folders.at(scenario.place), run);
    }));
  if (overview.rows.size() > 1)
    document.overview = std::move(overview);
  return document;
}

} // namespace

Format format_flag(const FlagValue& typed, bool json) {
  const std::string name = lower_case(typed.value_or(json ? "json" : "text"));
  const auto format = from_name<Format>(name == "md" ? "markdown" : name);
  if (!format)
    throw InputError(fmt::format("--format: '{}' is unknown; use one of: {}", *typed,
                                 fmt::join(names<Format>, ", ")));
  return *format;
}

Merges require_merges(const Words& paths) {
  for (const auto& path : paths)
    require_campaigns(path);
  return find_merges(paths);
}

Document make_document(const Merges& merges) {
  return gather(merges, Scope::campaign, [](const Series& /*series*/) {});
}

Decision print_document(const Document& document, Format format) {
  const std::map<Format, std::string (*)(const Document&)> writers{{Format::csv, as_csv},
                                                                   {Format::html, as_html},
                                                                   {Format::markdown, as_markdown},
                                                                   {Format::junit, as_junit},
                                                                   {Format::kcidb, as_kcidb}};
  if (format == Format::text)
    print(as_text(document, output_style()));
  else if (format == Format::json)
    for (const Conclusion& conclusion : document.conclusions)
      print(conclusion.json);
  else
    print(writers.at(format)(document));
  return worst_of(document);
}

Decision print_reports(const Merges& merges, Format format, Scope scope) {
  if (format != Format::csv)
    return print_document(gather(merges, scope, [](const Series& /*series*/) {}), format);
  const auto stages = all_stages(merges);
  std::string header = csv_header(stages);
  return worst_of(gather(merges, scope, [&](const Series& series) {
    print(std::exchange(header, {}));
    csv_rows(series, stages, print);
  }));
}

std::function<std::string(uint64_t)> log_commands(const Series& series,
                                                  const std::vector<CampaignFolder>& folders) {
  return [&](uint64_t run) {
    const auto [part, number] = series.locate(run);
    return log_command_for(folders.at(part).path, number);
  };
}

} // namespace bootfarm
