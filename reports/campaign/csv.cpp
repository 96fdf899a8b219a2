#include <cmath>

#include <fmt/format.h>

#include "models/text.hpp"
#include "reports/campaign/report.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {
namespace {

std::string fault_cell(const Manifest& manifest, unsigned chosen) {
  std::string text;
  for (size_t i = 0; i < manifest.faults.size(); ++i)
    if ((chosen >> i & 1U) != 0)
      text += (text.empty() ? "" : " ") + manifest.faults[i];
  return text.empty() ? text : csv_cell(text);
}

} // namespace

void CsvColumns::add(const Manifest& manifest) {
  const auto add_new = [](Words& list, const std::string& name) {
    if (std::ranges::count(list, name) == 0)
      list.push_back(name);
  };
  for (const std::string& stage : manifest.stages)
    add_new(stages, stage);
  for (const MeasureTerms& measure : manifest.measures)
    add_new(measures, measure.name);
}

std::string csv_header(const CsvColumns& columns) {
  std::string header =
      "run,seed,verdict,class,stage,time_s,observed_s,signature,counted,profile,launched_s,load,"
      "faults,faults_fired";
  for (const auto& stage : columns.stages)
    header += "," + csv_cell("stage_" + stage + "_s");
  header += ",boot,board";
  for (const auto& measure : columns.measures)
    header += "," + csv_cell("measure_" + measure);
  return header + "\n";
}

void csv_rows(const Series& series, const CsvColumns& columns,
              const std::function<void(std::string_view)>& write) {
  std::vector<std::optional<size_t>> measures;
  measures.reserve(columns.measures.size());
  for (const auto& name : columns.measures)
    measures.push_back(Figure{Figure::Kind::measure, name}.place_in(series.manifest()));
  const auto& stages = columns.stages;
  const auto& own = series.manifest().stages;
  std::vector<size_t> places;
  std::vector<std::string> stage_cells{""};
  places.reserve(stages.size());
  for (const auto& stage : stages)
    places.push_back(static_cast<size_t>(std::find(own.begin(), own.end(), stage) - own.begin()));
  for (const auto& stage : own)
    stage_cells.push_back(csv_cell(stage));
  const std::string faults = fault_cell(series.manifest(), ~0U);
  const std::string profile = csv_cell(series.manifest().profile);

  std::string text;
  const auto out = std::back_inserter(text);
  for (const Row& row : series.rows()) {
    const Group* group =
        row.verdict == Verdict::fail ? &series.failures().all().at(row.group) : nullptr;
    fmt::format_to(out, "{},{},{},{},{},", row.run, row.seed, name_of(row.verdict),
                   group != nullptr ? group->kind : "", stage_cells.at(row.stages));
    if (row.is_timed)
      fmt::format_to(out, "{:.6f}", to_seconds(row.time));
    text += ',';
    if (row.is_timed && row.observed >= Duration{})
      fmt::format_to(out, "{:.6f}", to_seconds(row.observed));
    fmt::format_to(out, ",{},{},{},{:.3f},{:.2f}",
                   group != nullptr ? csv_cell(group->signature) : "", row.counted, profile,
                   to_seconds(row.launched), row.load);
    fmt::format_to(out, ",{},{}", faults, fault_cell(series.manifest(), row.fired));
    for (const size_t place : places) {
      text += ',';
      if (place < row.stages && !std::isnan(series.stage_time_s(row, place)))
        fmt::format_to(out, "{:.6f}", series.stage_time_s(row, place));
    }
    const std::string& board = series.board_of(row);
    fmt::format_to(out, ",{},{}", row.boot, board.empty() ? "" : csv_cell(board));
    for (const auto place : measures) {
      text += ',';
      if (const double value = place ? series.value_of(row, Figure::Kind::measure, *place) : NAN;
          !std::isnan(value))
        fmt::format_to(out, "{}", value);
    }
    text += '\n';
    write(text);
    text.clear();
  }
}

} // namespace bootfarm
