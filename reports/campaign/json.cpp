#include <fmt/core.h>

#include "reports/campaign/clues.hpp"
#include "reports/campaign/report.hpp"
#include "reports/json.hpp"

namespace bootfarm {
namespace {

Json to_json(const std::optional<Distribution>& times) {
  Json result{
      {"mean", nullptr}, {"p50", nullptr}, {"p95", nullptr}, {"p99", nullptr}, {"count", 0}};
  if (!times)
    return result;
  result.update({{"mean", times->mean.value},
                 {"count", times->count},
                 {"min", times->min},
                 {"max", times->max}});
  result["interval"]["mean"] = {times->mean.low, times->mean.high};
  for (const auto& [percent, estimate, at_most] : times->percentiles) {
    const std::string key = fmt::format("p{}", percent);
    result[key] = estimate.value;
    result["interval"][key] = {estimate.low, estimate.high};
    result["at_most"][key] = or_null(at_most);
  }
  return result;
}

Json to_json(const Group& group, Json head) {
  head.update({{"signature", group.signature},
               {"count", group.runs.size()},
               {"runs", group.runs},
               {"excerpt", group.excerpt}});
  return head;
}

Json to_json(const Gate& gate) {
  Json result{{"p_min", or_null(gate.p_min)},
              {"confidence", gate.confidence},
              {"max_failures", or_null(gate.max_failures)},
              {"never", Json::array()}};
  for (const FailureClass banned : gate.never)
    result["never"].push_back(name_of(banned));
  for (const TimeLimit& limit : gate.time_limits)
    result[fmt::format("p{}_s", limit.percent)] = to_seconds(limit.within);
  return result;
}

void add_trouble(const CampaignView& view, Json& report) {
  const Series& series = view.series;
  const Manifest& manifest = series.manifest();
  for (const char* key : {"failures", "faults", "findings", "known", "error_messages"})
    report[key] = Json::array();
  for (const Group& group : view.summary.failures) {
    Json boards = Json::array();
    for (const auto& [name, count] : group.boards)
      boards.push_back({{"name", name}, {"count", count}});
    Json collected = Json::array();
    for (const auto& [name, excerpt, is_cut] : group.collected)
      collected.push_back(
          {{"name", name}, {"run", group.collected_from}, {"excerpt", excerpt}, {"cut", is_cut}});
    report["failures"].push_back(
        to_json(group, {{"class", group.kind},
                        {"stage", stage_name(manifest.stages, group.stage)},
                        {"boot", group.boot},
                        {"boards", boards},
                        {"collected", collected}}));
  }
  for (size_t i = 0; i < manifest.faults.size(); ++i) {
    const FaultCounts& counts = series.totals().faults[i];
    report["faults"].push_back({{"fault", manifest.faults[i]},
                                {"drawn", counts.drawn},
                                {"activated", counts.fired},
                                {"detected", counts.detected},
                                {"not_activated", counts.not_fired}});
  }
  for (const Group& group : series.findings().ranked())
    report["findings"].push_back(to_json(group, {{"kind", group.kind}}));
  for (const Group& group : series.errors().ranked())
    report["error_messages"].push_back({{"message", group.signature},
                                        {"cause", group.kind},
                                        {"count", group.runs.size()},
                                        {"runs", group.runs}});
  for (size_t i = 0; i < manifest.gate.known.size(); ++i) {
    const KnownBug& bug = manifest.gate.known[i];
    report["known"].push_back({{"signature", bug.signature},
                               {"ticket", bug.ticket},
                               {"rate", bug.rate},
                               {"count", series.known_runs()[i].size()},
                               {"runs", series.known_runs()[i]}});
  }
}

void add_boards_and_checks(const CampaignView& view, Json& report) {
  report["boards"] = report["checks"] = Json::array();
  for (const auto& [name, counts, is_set_aside, fails_more, others] : view.summary.boards)
    report["boards"].push_back({{"name", name},
                                {"runs", counts.trials.total()},
                                {"failed", counts.trials.failed},
                                {"errors", counts.errors},
                                {"set_aside", is_set_aside},
                                {"fails_more", fails_more}});
  for (size_t check = 0; const Trials& trials : view.series.totals().checks)
    report["checks"].push_back({{"name", view.series.manifest().checks.at(check++)},
                                {"passed", trials.passed},
                                {"failed", trials.failed}});
}

Json measures_json(const CampaignView& view) {
  Json measures = Json::object();
  for (size_t place = 0; const MeasureTerms& terms : view.series.manifest().measures) {
    Json figures{{"min", nullptr}, {"max", nullptr}};
    figures.update(to_json(view.summary.measures.at(place)));
    figures.update({{"unit", terms.unit},
                    {"failed", view.series.totals().measures.at(place++).trials.failed}});
    measures[terms.name] = figures;
  }
  return measures;
}

void add_property_results(const CampaignView& view, Json& report) {
  const PropertyCounts& counts = view.series.totals().properties;
  report["properties"] = Json::array();
  for (size_t property = 0; property < counts.runs.size(); ++property) {
    Json& entry = report["properties"].emplace_back(
        Json{{"name", view.series.manifest().properties[property]}});
    for (size_t result = 0; result < names<PropertyResult>.size(); ++result)
      entry[std::string(names<PropertyResult>.at(result))] = counts.runs[property].at(result);
  }
  report["steering"] = {{"done", counts.commands_done},
                        {"failed", counts.commands_failed},
                        {"delay_s", to_json(view.summary.steering)}};
}

void add_circumstances(const CampaignView& view, Json& report) {
  const Series& series = view.series;
  const Manifest& manifest = series.manifest();
  report.update(
      {{"complete", series.evidence().complete},
       {"after_the_fact", manifest.after_the_fact},
       {"clock", name_of(manifest.clock)},
       {"checkpoint", manifest.checkpoint.empty() ? Json() : Json(manifest.checkpoint)},
       {"distinct_executions",
        manifest.clock == RunClock::host ? Json() : Json(series.evidence().counted.distinct())},
       {"gate", to_json(manifest.gate)},
       {"seed", manifest.seed},
       {"shards", manifest.plan.shard.count},
       {"missing_shards", series.merge().missing_shards()},
       {"jobs", manifest.jobs},
       {"started", manifest.started},
       {"host", manifest.host.name},
       {"kernel_version", manifest.kernel_version},
       {"labels", manifest.labels},
       {"elapsed_s", to_seconds(series.costs().elapsed)},
       {"farm_cpu_s", to_seconds(series.costs().farm_cpu)},
       {"child_cpu_s", to_seconds(series.totals().child_cpu)}});
}

} // namespace

std::string json_report_of_missing(const std::string& part, const std::string& reason) {
  return json_line({{"format", 1},
                    {"profile", part},
                    {"decision", name_of(Decision::inconclusive)},
                    {"reasons", Json::array({reason})},
                    {"runs", 0},
                    {"passed", 0},
                    {"failed", 0},
                    {"complete", false}});
}

std::string json_report(const CampaignView& view) {
  const Series& series = view.series;
  const Summary& summary = view.summary;
  const Counts& counted = series.evidence().counted;
  const Trials trials = counted.trials;
  Json report{{"format", 1},
              {"profile", series.manifest().profile},
              {"fingerprint", series.manifest().fingerprint},
              {"decision", name_of(summary.decision)},
              {"reasons", summary.reasons},
              {"runs", trials.total()},
              {"passed", trials.passed},
              {"failed", trials.failed},
              {"errors", series.everything().errors},
              {"stand_errors", series.everything().stand_errors},
              {"doubtful", series.evidence().doubts()},
              {"cut_short", series.evidence().launches_cut},
              {"set_apart", counted.set_apart},
              {"uncounted", series.everything().finished() - counted.finished()},
              {"pass_ratio", trials.total() == 0 ? Json()
                                                 : Json(static_cast<double>(trials.passed) /
                                                        static_cast<double>(trials.total()))},
              {"lower_bound", summary.lower_bound},
              {"upper_bound", summary.upper_bound},
              {"method", name_of(series.evidence().method)},
              {"runs_to_accept", or_null(summary.runs_to_accept)},
              {"time_s", to_json(summary.time)},
              {"observed_s", to_json(summary.observed)},
              {"stages", Json::array()},
              {"warnings", summary.warnings},
              {"notes", summary.notes}};
  for (size_t stage = 0; stage < summary.stages.size(); ++stage)
    report["stages"].push_back({{"name", series.manifest().stages[stage]},
                                {"duration_s", to_json(summary.stages[stage])}});
  report["hosts"] = Json::array();
  for (const auto& [name, own, time] : summary.hosts)
    report["hosts"].push_back({{"host", name},
                               {"runs", own.total()},
                               {"passed", own.passed},
                               {"failed", own.failed},
                               {"time_s", to_json(time)}});
  add_trouble(view, report);
  report["clues"] = clues_json(view);
  report["measures"] = measures_json(view);
  add_boards_and_checks(view, report);
  add_property_results(view, report);
  add_circumstances(view, report);
  return json_line(report);
}

} // namespace bootfarm
