#include "reports/shake_report.hpp"

#include "reports/json.hpp"
#include "reports/phrases.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

Json shake_finding_json(const ShakeFinding& finding) {
  Json cause = Json::array();
  for (const Shift& shift : finding.cause) {
    const bool is_speed = shift.kind == Shift::Kind::cpu_speed;
    cause.push_back({{"kind", name_of(shift.kind)},
                     {"target", is_speed                ? "cpu"
                                : shift.program.empty() ? "disk"
                                                        : shift.program},
                     {"seconds", to_seconds(shift.delay)},
                     {"start", shift.program.empty() ? Json() : Json(shift.start)},
                     {"factor", is_speed ? Json(shift.factor) : Json()}});
  }
  return {{"class", name_of(finding.failure_class)},
          {"signature", finding.signature},
          {"excerpt", finding.excerpt},
          {"runs", finding.runs},
          {"cause", cause},
          {"reproduce", finding.reproduce},
          {"repeats", finding.tries == 0 ? Json()
                                         : Json(static_cast<double>(finding.repeated) /
                                                static_cast<double>(finding.tries))}};
}

std::string shake_json(const ShakeResult& result, const Manifest& manifest) {
  Json report{{"format", 1},
              {"profile", manifest.profile},
              {"decision", name_of(result.decision())},
              {"reasons", result.all_gaps()},
              {"clock", name_of(manifest.clock)},
              {"seed", result.seed},
              {"programs", result.programs},
              {"runs", result.runs},
              {"boots", result.boots},
              {"first_failure_run", or_null(result.first_failure())},
              {"findings", Json::array()},
              {"margins", Json::array()}};
  for (const ShakeFinding& finding : result.findings)
    report[finding.is_margin ? "margins" : "findings"].push_back(shake_finding_json(finding));
  return json_line(report);
}

void add_finding(Section& section, const ShakeFinding& finding, const std::string& folder) {
  Words causes;
  std::ranges::transform(finding.cause, std::back_inserter(causes), &Shift::in_words);
  section.blocks.emplace_back(Note{
      causes.empty()
          ? "fails in a plain boot too"
          : fmt::format(
                "{} when {}{}", finding.is_margin ? "the guest's own timeout runs out" : "fails",
                fmt::join(causes, " and "),
                finding.tries == 0 ? "; not yet narrowed down, so most of this may be harmless"
                                   : "")});
  section.blocks.emplace_back(
      Excerpt{fmt::format("{} × {}: {}", finding.runs.size(), name_of(finding.failure_class),
                          finding.signature),
              log_command_for(fmt::format("{}/steps/{}", folder, finding.step), 1), finding.excerpt,
              finding.failure_class == FailureClass::panic});
  section.blocks.emplace_back(Excerpt{
      finding.tries == 0 ? "to try it again:"
                         : fmt::format("this command repeated the failure in {} of {} tries:",
                                       finding.repeated, finding.tries),
      shell_line(finding.reproduce)});
}

} // namespace

Conclusion conclude(const ShakeResult& result, const Manifest& manifest,
                    const std::string& folder) {
  Section findings{"Findings"};
  Section margins{"Margins"};
  for (const ShakeFinding& finding : result.findings)
    add_finding(finding.is_margin ? margins : findings, finding, folder);
  const auto count = std::ranges::count(result.findings, false, &ShakeFinding::is_margin);
  Words parts{fmt::format("{}: {} in {}", manifest.profile,
                          count > 0 ? count_of(count, "finding") : "no finding",
                          count_of(result.runs, "shaken boot"))};
  std::ranges::copy(result.all_gaps(), std::back_inserter(parts));
  Section circumstances{
      "Campaign",
      {Note{fmt::format("{} starts of programs, on the {} clock, seed {}, {} in all, in {}",
                        result.programs, name_of(manifest.clock), result.seed,
                        count_of(result.boots, "boot"), folder)}}};
  if (!result.is_complete)
    circumstances.blocks.emplace_back(
        Note{"continue it with: bootfarm resume " + shell_path(folder)});
  const Decision decision = result.decision();
  return {"shake",
          manifest,
          decision,
          std::array{"STEADY", "INCONCLUSIVE", "RACE"}.at(static_cast<size_t>(decision)),
          fmt::format("{}", fmt::join(parts, "; ")),
          {findings, margins, circumstances},
          shake_json(result, manifest)};
}

} // namespace bootfarm
