#include "cli/reporting.hpp"

#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "host/powercut/cut_folder.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "reports/campaign/overview.hpp"
#include "reports/campaign/report.hpp"
#include "reports/phrases.hpp"
#include "reports/powercut/report.hpp"
#include "reports/sensitivity/mutation.hpp"
#include "reports/sensitivity/report.hpp"
#include "workflows/explain.hpp"
#include "workflows/mutation.hpp"
#include "workflows/read_console.hpp"

namespace bootfarm {
namespace {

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

/// The study of mutants that these campaigns make, if they do. One of them alone is a campaign.
std::optional<MutationFolder> mutation_of(const Merges& merges) {
  const MutationFolder folder{merges.front().front().path.parent_path()};
  const bool is_study =
      (merges.size() > 1 || merges.front().front().is_inner ||
       (merges.front().front().path.filename() == name_of(MutationPart::control) &&
        folder.exists())) &&
      std::ranges::all_of(merges, [](const auto& folders) {
        return folders.size() == 1 && !folders.front().manifest().source.mutated.empty();
      });

  return is_study ? std::optional(folder) : std::nullopt;
}

/// One series is in memory at a time, and `see` gets each.
Document gather(const Merges& merges, ReportStyle style, Scope scope,
                const std::function<void(const Series&)>& see) {
  if (const auto folder = mutation_of(merges))
    return {{conclude(read_mutation(*folder), folder->path)}};
  const bool is_study = std::ranges::all_of(merges, [&](const auto& folders) {
    return (merges.size() > 1 || folders.front().is_inner) && folders.front().manifest().scenario;
  });
  Document document;
  Overview overview;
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
    CampaignView view{series, summary, folders.size() == 1 ? folders.front().path.string() : "",
                      log_commands(series, folders), explain_series(series, folders)};
    view.is_running = style.is_running;
    if (style.format == Format::html)
      view.read_console = console_reader(series, folders);
    document.conclusions.push_back(conclude(view));
    overview.add(view);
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
  document.overview = overview.grid();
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

Document make_document(const Merges& merges, ReportStyle style, Scope scope) {
  return gather(merges, style, scope, [](const Series& /*series*/) {});
}

Decision print_document(const Document& document, Format format, bool is_brief) {
  TerminalStyle style = output_style();
  style.is_brief = is_brief;
  const std::map<Format, std::string (*)(const Document&)> writers{{Format::csv, as_csv},
                                                                   {Format::html, as_html},
                                                                   {Format::markdown, as_markdown},
                                                                   {Format::junit, as_junit},
                                                                   {Format::kcidb, as_kcidb}};
  if (format == Format::text)
    print(as_text(document, style));
  else if (format == Format::json)
    for (const Conclusion& conclusion : document.conclusions)
      print(conclusion.json);
  else
    print(writers.at(format)(document));
  return worst_of(document);
}

Decision print_reports(const Merges& merges, ReportStyle style, Scope scope) {
  if (style.format != Format::csv || mutation_of(merges))
    return print_document(make_document(merges, style, scope), style.format, style.is_brief);
  CsvColumns columns;
  for (const auto& folders : merges)
    columns.add(folders.front().manifest());
  std::string header = csv_header(columns);
  return worst_of(gather(merges, style, scope, [&](const Series& series) {
    print(std::exchange(header, {}));
    csv_rows(series, columns, print);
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
