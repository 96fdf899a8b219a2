#include "reports/json.hpp"

#include "reports/trend/report.hpp"

namespace bootfarm {
namespace {

Json build_json(const Trend& trend, const Build& build) {
  Json entry{{"folder", build.folder},
             {"started", build.manifest.started},
             {"labels", build.manifest.labels},
             {"runs", build.trials.total()},
             {"passed", build.trials.passed},
             {"pass_ratio", nullptr},
             {"time_s", nullptr},
             {"stages", Json::object()},
             {"measures", Json::object()}};
  for (const Course& course : trend.courses)
    if (const auto level = build.levels.find(course.figure); level != build.levels.end()) {
      const Figure::Kind kind = course.figure.kind;
      Json& place = kind == Figure::Kind::stage     ? entry["stages"]
                    : kind == Figure::Kind::measure ? entry["measures"]
                                                    : entry;
      place[course.terms.name] = level->second.value;
    }
  return entry;
}

} // namespace

std::string trend_json(const Trend& trend, const Words& reasons) {
  const auto folder = [&](size_t build) { return trend.builds.at(build).folder; };
  Json report{{"format", 1},
              {"profile", trend.builds.back().manifest.profile},
              {"decision", name_of(trend.decision())},
              {"reasons", reasons},
              {"campaigns", trend.builds.size()},
              {"changes", Json::array()},
              {"new_settings", Json::array()},
              {"signatures", Json::array()},
              {"builds", Json::array()},
              {"warnings", trend.warnings}};
  for (const Course& course : trend.courses)
    for (const Course::Change& change : course.changes) {
      const Words bisect = bisect_command_for(trend, course, change);
      report["changes"].push_back({{"figure", course.terms.name},
                                   {"kind", name_of(course.figure.kind)},
                                   {"shape", change.is_creep ? "creep" : "step"},
                                   {"at", folder(change.at)},
                                   {"until", folder(change.until)},
                                   {"before", change.before},
                                   {"after", change.after},
                                   {"unit", course.terms.unit},
                                   {"worse", or_null(change.is_worse)},
                                   {"regression", change.stands},
                                   {"bisect", bisect}});
    }
  for (const auto& [at, what, before, after] : trend.new_settings)
    report["new_settings"].push_back(
        {{"what", what}, {"at", folder(at)}, {"before", before}, {"after", after}});
  for (const auto& [kind, text, first, last, builds, count] : trend.signatures)
    report["signatures"].push_back({{"class", kind},
                                    {"signature", text},
                                    {"first", folder(first)},
                                    {"last", folder(last)},
                                    {"campaigns", builds},
                                    {"count", count}});
  for (const Build& build : trend.builds)
    report["builds"].push_back(build_json(trend, build));
  return json_line(report);
}

} // namespace bootfarm
