#include "reports/study_report.hpp"

#include <fmt/format.h>

#include "models/text.hpp"
#include "reports/campaign_report.hpp"
#include "reports/json.hpp"

namespace bootfarm {
namespace {

using Cell = std::pair<std::string_view, std::optional<size_t>>;

/// Failed runs by class and stage.
std::map<Cell, size_t> cells_of(const ScenarioResult& result) {
  std::map<Cell, size_t> cells;
  for (const Group& group : result.failures)
    cells[{group.kind, group.stage}] += group.runs.size();
  return cells;
}

std::string remedy(const ScenarioResult& result) {
  return std::string(traits_of(result.kind.value()).remedy);
}

std::string headline(const Study& study) {
  std::vector<std::string> blind;
  size_t caught = 0;
  size_t untried = 0;
  for (const ScenarioResult& result : study.scenarios) {
    if (result.is_blind_spot())
      blind.push_back(result.fault);
    caught += result.counts.fired > 0 && result.counts.missed() == 0 ? 1 : 0;
    untried += result.kind && result.counts.fired == 0 ? 1 : 0;
  }
  const std::string rest =
      fmt::format("{} in {}{}{}", count_of(study.false_alarms(), "false alarm"),
                  count_of(study.scenarios.front().runs, "control run"),
                  untried > 0 ? fmt::format("; {} did not fire", count_of(untried, "fault")) : "",
                  study.complete ? "" : "; the study is not complete");
  if (!blind.empty())
    return fmt::format("BLIND  {}: the profile misses {}; {}\n", study.manifest.profile,
                       fmt::join(blind, " and "), rest);
  return fmt::format("{}  {}: {} caught every time; {}\n",
                     study.decision() == Decision::accept ? "SENSITIVE" : "INCONCLUSIVE",
                     study.manifest.profile, count_of(caught, "fault"), rest);
}

std::string matrix(const Study& study) {
  size_t width = 14;
  for (const ScenarioResult& result : study.scenarios)
    width = std::max(width, result.fault.size());
  constexpr auto layout = "  {:<{}} {:>5} {:>6} {:>7} {:>10} {:>8}  {}\n";
  std::string text = "\n" + fmt::format(layout, "fault", width, "runs", "fired", "caught",
                                        "at least", "time", "failures by class and last stage");
  for (const ScenarioResult& result : study.scenarios) {
    std::vector<std::string> cells;
    for (const auto& [cell, count] : cells_of(result))
      cells.push_back(fmt::format("{} × {} {}", count, cell.first,
                                  after_stage(study.manifest.stages, cell.second)));
    const auto if_fired = [&](const std::string& figure) {
      return result.counts.fired > 0 ? figure : "-";
    };
    const auto& time = result.time_to_detection;
    text += fmt::format(
        layout, result.kind ? result.fault : "none (control)", width, result.runs,
        result.kind ? std::to_string(result.counts.fired) : "-",
        if_fired(std::to_string(result.counts.detected)),
        if_fired(format_probability(result.detection_bound)),
        time ? format_duration(from_seconds(time->percentiles.front().estimate.value)) : "-",
        cells.empty() ? "none" : fmt::format("{}", fmt::join(cells, ", ")));
  }
  return text + fmt::format(
                    "  'at least' bounds the detection rate ({}); 'time' is the median from firing "
                    "to the verdict\n\n",
                    format_percent(study.manifest.gate.confidence));
}

std::string remarks(const ScenarioResult& result, const ScenarioConsole& console_of) {
  std::string text;
  if (!result.scenario.obstacle.empty())
    text += fmt::format("  {} cannot be injected: {}\n", result.fault, result.scenario.obstacle);
  for (const auto& [reason, count] : result.counts.not_fired)
    text +=
        fmt::format("  {} did not fire in {}: {}\n", result.fault, count_of(count, "run"), reason);
  if (!result.kind)
    for (const Group& group : result.failures)
      text += fmt::format("  {} × false alarm, {}: {}     {}\n", group.runs.size(), group.kind,
                          group.signature, console_of(result.scenario, group.example));
  else if (!traits_of(*result.kind).expected.empty() && result.as_expected < result.counts.detected)
    text += fmt::format("  {} was caught in {} by another class than {}\n", result.fault,
                        count_of(result.counts.detected - result.as_expected, "run"),
                        name_of(traits_of(*result.kind).expected.front()));
  if (result.counts.missed() > 0 && result.scenario.dose.empty() && !result.is_blind_spot())
    text += fmt::format("  the guest became ready despite {} in {}, which is no blind spot; try a larger fault\n", result.fault, count_of(result.counts.missed(), "run"));
  if (result.is_blind_spot())
    text += fmt::format("  {} was missed in {}: {}     {}\n", result.fault,
                        count_of(result.counts.missed(), "run"), remedy(result),
                        console_of(result.scenario, result.missed_run.value_or(1)));
  return text;
}

/// The first dose, in the order given, from which the gate rejects every one.
std::optional<std::string> noticed_from(const Study& study) {
  std::optional<std::string> dose;
  for (const ScenarioResult& result : study.scenarios) {
    if (result.scenario.dose.empty() || result.counts.fired == 0)
      continue;
    dose = result.decision == Decision::reject ? std::optional(dose.value_or(result.scenario.dose))
                                               : std::nullopt;
  }
  return dose;
}

std::string dose_response(const Study& study) {
  constexpr uint64_t width = 20;
  std::string text;
  for (const ScenarioResult& result : study.scenarios) {
    if (result.scenario.dose.empty())
      continue;
    const uint64_t filled =
        width * result.counts.detected / std::max<uint64_t>(result.counts.fired, 1);
    text += fmt::format("  {:>18} |{:#<{}}{:<{}}| {}/{} caught, gate: {}\n", result.scenario.dose,
                        "", filled, "", width - filled, result.counts.detected, result.counts.fired,
                        name_of(result.decision));
  }
  if (text.empty())
    return text;
  const auto dose = noticed_from(study);
  return text + (dose
                     ? fmt::format("  the gate rejects from {}\n", *dose)
                     : "  the gate does not reject the last dose; try larger ones, or more runs\n");
}

Json to_json(const ScenarioResult& result, const Study& study) {
  const auto& time = result.time_to_detection;
  const bool fired = result.counts.fired > 0;
  Json entry{
      {"fault", result.kind ? name_of(*result.kind) : "none"},
      {"spec", result.fault},
      {"runs", result.runs},
      {"activated", result.counts.fired},
      {"detected", result.counts.detected},
      {"missed", result.counts.missed()},
      {"in_expected_class", result.as_expected},
      {"detection_rate", fired ? Json(static_cast<double>(result.counts.detected) /
                                      static_cast<double>(result.counts.fired))
                               : Json()},
      {"lower_bound", fired ? Json(result.detection_bound) : Json()},
      {"time_to_detection_s",
       time ? Json{{"p50", time->percentiles.front().estimate.value}, {"max", time->max}} : Json()},
      {"classes", Json::object()},
      {"matrix", Json::array()},
      {"not_activated", result.counts.not_fired},
      {"reason", result.scenario.obstacle.empty() ? Json() : Json(result.scenario.obstacle)},
      {"blind_spot", result.is_blind_spot()},
      {"advice", result.is_blind_spot() ? Json(remedy(result)) : Json()},
      {"dose", result.scenario.dose.empty() ? Json() : Json(result.scenario.dose)},
      {"gate", name_of(result.decision)}};
  if (!fired && !result.counts.not_fired.empty())
    entry["reason"] = result.counts.not_fired.begin()->first;
  for (const auto& [cell, count] : cells_of(result)) {
    const std::string name(cell.first);
    entry["classes"][name] = entry["classes"].value(name, size_t{0}) + count;
    entry["matrix"].push_back({{"class", name},
                               {"stage", stage_name(study.manifest.stages, cell.second)},
                               {"count", count}});
  }
  return entry;
}

} // namespace

std::string text_report(const Study& study, const ScenarioConsole& console_of) {
  std::string text = headline(study) + matrix(study) + dose_response(study);
  for (const ScenarioResult& result : study.scenarios)
    text += remarks(result, console_of);
  return printable(text);
}

std::string json_report(const Study& study) {
  Json scenarios = Json::array();
  for (const ScenarioResult& result : study.scenarios)
    scenarios.push_back(to_json(result, study));
  return json_line({{"format", 1},
                    {"profile", study.manifest.profile},
                    {"fingerprint", study.manifest.fingerprint},
                    {"seed", study.manifest.seed},
                    {"decision", name_of(study.decision())},
                    {"complete", study.complete},
                    {"false_alarms", study.false_alarms()},
                    {"noticed_from", or_null(noticed_from(study))},
                    {"scenarios", scenarios}});
}

} // namespace bootfarm
