#include <fmt/core.h>

#include "reports/comparison/report.hpp"
#include "reports/json.hpp"

namespace bootfarm {
namespace {

Json side_json(const ComparedSide& side, const Sample& sample) {
  const Manifest& manifest = side.series.manifest();
  return {{"folder", side.folder},
          {"profile", manifest.profile},
          {"fingerprint", manifest.fingerprint},
          {"faults", manifest.faults},
          {"runs", sample.trials.total()},
          {"passed", sample.trials.passed},
          {"failed", sample.trials.failed},
          {"cpu_wait", or_null(sample.cpu_wait)},
          {"method", name_of(sample.method)}};
}

Json change_json(const Change& change, bool is_tested) {
  const char* key = change.percent == 0 ? "drop" : "growth";
  Json result{
      {"base", change.base},
      {"candidate", change.candidate},
      {key, change.worse_by.value},
      {"interval", change.bounded ? Json{change.worse_by.low, change.worse_by.high} : Json()}};
  if (is_tested)
    result.update({{"tolerated", change.tolerated},
                   {"p", change.p},
                   {"adjusted_p", change.adjusted_p},
                   {"regression", change.regression}});
  return result;
}

Json times_json(const std::vector<Change>& changes, bool is_tested) {
  Json result;
  for (const Change& change : changes)
    result[fmt::format("p{}", change.percent)] = change_json(change, is_tested);
  return result;
}

Json failures_json(const std::vector<Group>& groups, const Series& series) {
  Json list = Json::array();
  for (const Group& group : groups)
    list.push_back({{"class", group.kind},
                    {"stage", stage_name(series.manifest().stages, group.stage)},
                    {"signature", group.signature},
                    {"count", group.runs.size()},
                    {"runs", group.runs}});
  return list;
}

Json share_json(const ShareChange& change, Json head) {
  head.update({{"base", change.base.failed},
               {"candidate", change.candidate.failed},
               {"p", change.p},
               {"adjusted_p", change.adjusted_p},
               {"regression", change.regression}});
  return head;
}

} // namespace

std::string json_report(const ComparisonView& view) {
  const Comparison& comparison = view.comparison;
  const Assessment& found = comparison.assessment;
  const Criteria& criteria = comparison.criteria;
  Json report{
      {"format", 1},
      {"regression", found.decision == Decision::reject},
      {"decision", name_of(comparison.decision())},
      {"reasons", reasons(comparison)},
      {"runs_to_tell", or_null(found.runs_to_tell)},
      {"confidence", criteria.confidence},
      {"pass_tolerance", criteria.pass_tolerance},
      {"time_tolerance", criteria.time_tolerance},
      {"base", side_json(view.base, comparison.base)},
      {"candidate", side_json(view.candidate, comparison.candidate)},
      {"pass_rate", found.pass_rate ? change_json(*found.pass_rate, true) : Json()},
      {"time_s", times_json(found.times, true)},
      {"mann_whitney", found.times.empty()
                           ? Json()
                           : Json{{"u", found.ranks.u},
                                  {"p", found.ranks.p},
                                  {"superiority", found.ranks.superiority},
                                  {"cliffs_delta", 2 * found.ranks.superiority - 1}}},
      {"grown_stage",
       comparison.grown_stage ? Json(comparison.stages[*comparison.grown_stage].name) : Json()},
      {"stages", Json::array()},
      {"new_failures", failures_json(comparison.new_failures, view.candidate.series)},
      {"gone_failures", failures_json(comparison.gone_failures, view.base.series)},
      {"new_findings", Json::array()},
      {"measures", Json::object()},
      {"slow_tail",
       found.slow_tail ? share_json(*found.slow_tail, {{"over_s", found.slow_s}}) : Json()},
      {"known", Json::array()},
      {"differences", Json::array()},
      {"warnings", comparison.warnings}};
  for (const auto& [name, times] : comparison.stages)
    report["stages"].push_back({{"name", name}, {"duration_s", times_json(times, false)}});
  for (size_t place = 0; const Change& change : found.measures) {
    const MeasureTerms& terms = criteria.measures.at(place++);
    Json& entry = report["measures"][terms.name] = change_json(change, terms.better.has_value());
    entry.erase("growth");
    entry.update({{"worse_by", terms.better ? Json(change.worse_by.value) : Json()},
                  {"unit", terms.unit},
                  {"regression", change.regression}});
  }
  for (const Group& group : comparison.new_findings)
    report["new_findings"].push_back({{"kind", group.kind},
                                      {"signature", group.signature},
                                      {"count", group.runs.size()},
                                      {"runs", group.runs}});
  for (size_t bug = 0; bug < found.known.size(); ++bug)
    report["known"].push_back(
        share_json(found.known[bug], {{"ticket", comparison.known[bug].ticket},
                                      {"signature", comparison.known[bug].signature}}));
  for (const auto& [what, base, candidate] : comparison.differences)
    report["differences"].push_back({{"what", what}, {"base", base}, {"candidate", candidate}});
  return json_line(report);
}

} // namespace bootfarm
