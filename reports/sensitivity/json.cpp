#include "reports/json.hpp"
#include "reports/sensitivity/report.hpp"

namespace bootfarm {
namespace {

Json to_json(const ScenarioResult& result, const Sensitivity& study) {
  const auto& time = result.time_to_detection;
  const bool fired = result.counts.fired > 0;
  Json entry{
      {"fault", result.is_control() ? "none" : result.type->name},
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
      {"advice", result.is_blind_spot() ? Json(result.type->remedy) : Json()},
      {"dose", result.scenario.dose.empty() ? Json() : Json(result.scenario.dose)},
      {"gate", name_of(result.decision)}};
  if (!fired && !result.counts.not_fired.empty())
    entry["reason"] = result.counts.not_fired.begin()->first;
  for (const auto& [cell, count] : result.matrix()) {
    const std::string name(cell.first);
    entry["classes"][name] = entry["classes"].value(name, size_t{0}) + count;
    entry["matrix"].push_back({{"class", name},
                               {"stage", stage_name(study.manifest.stages, cell.second)},
                               {"count", count}});
  }
  return entry;
}

} // namespace

std::string json_report(const Sensitivity& study) {
  Json scenarios = Json::array();
  for (const ScenarioResult& result : study.scenarios)
    scenarios.push_back(to_json(result, study));
  return json_line({{"format", 1},
                    {"profile", study.manifest.profile},
                    {"fingerprint", study.manifest.fingerprint},
                    {"seed", study.manifest.seed},
                    {"decision", name_of(study.decision())},
                    {"reasons", study.gaps()},
                    {"complete", study.complete},
                    {"false_alarms", study.false_alarms()},
                    {"noticed_from", or_null(study.noticed_from())},
                    {"scenarios", scenarios}});
}

} // namespace bootfarm
