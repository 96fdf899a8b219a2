#include "reports/sensitivity/report.hpp"

#include <fmt/format.h>

#include "models/text.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {
namespace {

std::string headline(const Sensitivity& study) {
  std::vector<std::string> blind;
  size_t caught = 0;
  const Gaps gaps = study.gaps();
  for (const ScenarioResult& result : study.scenarios) {
    if (result.is_blind_spot())
      blind.push_back(result.fault);
    caught += result.counts.fired > 0 && result.counts.missed() == 0 ? 1 : 0;
  }
  return fmt::format("{}: {}; {} in {}{}", study.manifest.profile,
                     blind.empty()
                         ? count_of(caught, "fault") + " caught every time"
                         : fmt::format("the profile misses {}", fmt::join(blind, " and ")),
                     count_of(study.false_alarms(), "false alarm"),
                     count_of(study.scenarios.front().runs, "control run"),
                     gaps.empty() ? "" : "; " + gaps.back());
}

double share_of(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<uint64_t>(whole, 1));
}

Plot matrix_plot(const Sensitivity& study) {
  Plot plot{"Runs by fault and outcome",
            {.categories = {"pass"}},
            {},
            {{"as wanted"}, {"missed, or false alarm", Plot::Ink::bad}}};
  auto& outcomes = plot.x.categories;
  for (double row = 0; const ScenarioResult& result : study.scenarios) {
    plot.y.categories.push_back(result.scenario.dose.empty()
                                    ? result.fault.substr(0, result.fault.find(':'))
                                    : result.scenario.dose);
    std::map<std::string_view, uint64_t> counts{{"pass", result.runs - result.failed()}};
    for (const auto& [cell, count] : result.matrix())
      counts[cell.first] += count;
    for (const auto& [outcome, count] : counts) {
      if (count == 0)
        continue;
      if (std::ranges::find(outcomes, outcome) == outcomes.end())
        outcomes.emplace_back(outcome);
      const auto column =
          static_cast<double>(std::ranges::find(outcomes, outcome) - outcomes.begin());
      const bool is_bad = outcome == "pass" ? result.is_blind_spot() : result.is_control();
      plot.layers[is_bad ? 1 : 0].boxes.push_back({{column + 0.04, row + 0.06},
                                                   {column + 0.96, row + 0.94},
                                                   0.15 + 0.45 * share_of(count, result.runs),
                                                   std::to_string(count)});
    }
    ++row;
  }
  return plot;
}

Section detection(const Sensitivity& study) {
  Grid grid{
      {"fault", "runs", "fired", "caught", "at least", "time", "failures by class and last stage"},
      {},
      "lrrrrrl"};
  for (const ScenarioResult& result : study.scenarios) {
    Cells failures;
    for (const auto& [cell, count] : result.matrix())
      failures.push_back(fmt::format("{} × {} {}", count, cell.first,
                                     after_stage(study.manifest.stages, cell.second)));
    const auto if_fired = [&](const std::string& figure) {
      return result.counts.fired > 0 ? figure : "";
    };
    const auto& time = result.time_to_detection;
    grid.rows.push_back(
        {!result.is_control() ? result.fault : "none (control)", std::to_string(result.runs),
         !result.is_control() ? std::to_string(result.counts.fired) : "",
         if_fired(std::to_string(result.counts.detected)),
         if_fired(format_probability(result.detection_bound)),
         time ? format_duration(from_seconds(time->percentiles.front().estimate.value)) : "",
         failures.empty() ? "none" : fmt::format("{}", fmt::join(failures, ", "))});
  }
  return {"Detection",
          {grid,
           Note{fmt::format("'at least' bounds the detection rate ({}); 'time' is the median from "
                            "firing to the verdict",
                            format_percent(study.manifest.gate.confidence))},
           matrix_plot(study)}};
}

Section dose_response(const Sensitivity& study) {
  Plot plot{"Detection by dose",
            {},
            {.label = "share caught", .least = 0, .most = 1},
            {{"caught"}, {"at least", Plot::Ink::second}},
            {},
            Grid{{"dose", "", "caught", "gate"}, {}, "llrl"}};
  for (const ScenarioResult& result : study.scenarios) {
    const std::string& dose = result.scenario.dose;
    if (dose.empty())
      continue;
    const double share = share_of(result.counts.detected, result.counts.fired);
    const double x = static_cast<double>(plot.x.categories.size()) + 0.5;
    plot.x.label =
        result.fault.substr(0, result.fault.find(':')) + " " + dose.substr(0, dose.find('='));
    plot.x.categories.push_back(dose.substr(dose.find('=') + 1));
    if (result.counts.fired > 0) {
      plot.layers[0].dots.push_back({x, share});
      plot.layers[0].line.push_back({x, share});
      plot.layers[1].line.push_back({x, result.detection_bound});
    }
    plot.sketch->rows.push_back({dose, bar(share),
                                 fmt::format("{}/{}", result.counts.detected, result.counts.fired),
                                 std::string(name_of(result.decision))});
  }
  if (plot.x.categories.empty())
    return {};
  const auto dose = study.noticed_from();
  return {"Dose and response",
          {plot,
           Note{dose ? "the gate rejects from " + *dose
                     : "the gate does not reject the last value; try larger ones, or more runs"}}};
}

void add_remarks(std::vector<Block>& blocks, const ScenarioResult& result,
                 const ScenarioConsole& console_of) {
  const auto note = [&](const std::string& text) { blocks.emplace_back(Note{text}); };
  if (!result.scenario.obstacle.empty())
    note(fmt::format("{} cannot be injected: {}", result.fault, result.scenario.obstacle));
  for (const auto& [reason, count] : result.counts.not_fired)
    note(fmt::format("{} did not fire in {}: {}", result.fault, count_of(count, "run"), reason));
  if (result.is_control()) {
    for (const Group& group : result.failures)
      blocks.emplace_back(excerpt_of(group, fmt::format("false alarm, {}", group.kind),
                                     console_of(result.scenario, group.example)));
    return;
  }
  const auto& expected = result.type->expected;
  if (!expected.empty() && result.as_expected < result.counts.detected)
    note(fmt::format("{} was caught in {} by another class than {}", result.fault,
                     count_of(result.counts.detected - result.as_expected, "run"),
                     name_of(expected.front())));
  const std::string missed = count_of(result.missed(), "run");
  if (result.is_blind_spot())
    blocks.emplace_back(
        Excerpt{fmt::format("{} was missed in {}: {}", result.fault, missed, result.type->remedy),
                console_of(result.scenario, result.missed_run.value_or(1))});
  else if (result.counts.missed() > 0 && result.scenario.dose.empty())
    note(fmt::format(
        "the guest became ready despite {} in {}, which is no blind spot; try a larger fault",
        result.fault, missed));
}

} // namespace

Conclusion conclude(const Sensitivity& study, const ScenarioConsole& console_of) {
  Section remarks{"Remarks"};
  for (const ScenarioResult& result : study.scenarios)
    add_remarks(remarks.blocks, result, console_of);
  for (const std::string& gap : study.gaps_of_parts)
    remarks.blocks.emplace_back(Note{gap, true});
  if (study.idle_faults() > 0)
    remarks.blocks.emplace_back(
        Note{"a fault that does not fire proves nothing; to judge only those that this target "
             "takes, give --only and each as --fault"});
  const Decision decision = study.decision();
  return {"sensitivity",
          study.manifest,
          decision,
          std::array{"SENSITIVE", "INCONCLUSIVE", "BLIND"}.at(static_cast<size_t>(decision)),
          headline(study),
          {detection(study), dose_response(study), remarks},
          json_report(study),
          study.elapsed};
}

} // namespace bootfarm
