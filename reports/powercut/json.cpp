#include "reports/json.hpp"
#include "reports/powercut/report.hpp"

namespace bootfarm {
namespace {

Json cut_failure(const CutStudy& study, const Group& group) {
  const CutFinding finding = study.smallest_of(group);
  const CrashState& state = finding.cut.state;
  const uint64_t first = study.recording.first;
  const bool is_live = study.plan.method == CutMethod::live;
  Json lost = Json::array();
  for (const auto& [from, to] : state.lost)
    for (uint64_t write = from; write < to; ++write)
      lost.push_back(write + 1 - first);
  Json writes = Json::array();
  for (const BlamedWrite& write : finding.writes)
    writes.push_back({{"write", write.number},
                      {"fate", name_of(write.fate)},
                      {"disk", write.disk},
                      {"partition", write.partition},
                      {"offset", write.offset},
                      {"bytes", write.bytes},
                      {"owners", write.owners}});
  return {{"class", group.kind},
          {"stage", stage_name(study.series.manifest().stages, group.stage)},
          {"signature", group.signature},
          {"count", group.runs.size()},
          {"runs", group.runs},
          {"excerpt", group.excerpt},
          {"after_write", is_live ? Json() : Json(state.writes - first)},
          {"lost_writes", lost},
          {"torn_at", state.torn_at > 0 ? Json(state.torn_at * sector_bytes) : Json()},
          {"files", finding.files},
          {"writes", writes},
          {"cut_s", to_seconds(finding.cut.at)},
          {"cut_stage", finding.stage.empty() ? Json() : Json(finding.stage)},
          {"console_line", finding.console_line},
          {"smallest", finding.is_smallest},
          {"replay", finding.folder.empty() ? Json()
                                            : Json(Words{"bootfarm", "replay", finding.folder,
                                                         std::to_string(finding.booted_as)})},
          {"disks", finding.kept_disks}};
}

} // namespace

std::string json_report(const CutView& view) {
  const CutStudy& study = view.study;
  const Recording& recording = study.recording;
  const CutChoice& choice = study.plan.choice;
  const Manifest& manifest = study.series.manifest();
  const auto if_recorded = [&](uint64_t figure) {
    return study.plan.method == CutMethod::live ? Json() : Json(figure);
  };
  Json report{{"format", 1},
              {"profile", manifest.profile},
              {"fingerprint", manifest.fingerprint},
              {"decision", name_of(study.decision())},
              {"reasons", study.gaps()},
              {"method", name_of(study.plan.method)},
              {"writes", if_recorded(recording.writes.size() - recording.first)},
              {"flushes", if_recorded(study.flushes())},
              {"states", if_recorded(choice.states)},
              {"states_counted", choice.is_counted},
              {"tested", study.tested()},
              {"exhaustive", study.is_exhaustive()},
              {"failed", study.failed()},
              {"errors", study.series.everything().errors},
              {"complete", study.series.evidence().complete},
              {"seed", manifest.seed},
              {"labels", manifest.labels},
              {"elapsed_s", to_seconds(study.series.costs().elapsed)},
              {"farm_cpu_s", to_seconds(study.series.costs().farm_cpu)},
              {"child_cpu_s", to_seconds(study.series.totals().child_cpu)},
              {"coverage", Json::object()},
              {"failures", Json::array()}};
  for (size_t kind = 0; kind < choice.coverage.size(); ++kind)
    report["coverage"][std::string(names<CutKind>.at(kind))] = {
        {"planned", choice.coverage[kind].covered}, {"all", choice.coverage[kind].all}};
  for (const Group& group : study.series.failures().ranked())
    report["failures"].push_back(cut_failure(study, group));
  return json_line(report);
}

} // namespace bootfarm
