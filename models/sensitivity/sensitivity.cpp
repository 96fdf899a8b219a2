#include "models/sensitivity/sensitivity.hpp"

#include <fmt/core.h>

#include "models/run/injection.hpp"
#include "models/text.hpp"

namespace bootfarm {

uint64_t ScenarioResult::failed() const {
  uint64_t total = 0;
  for (const Group& group : failures)
    total += group.runs.size();
  return total;
}

uint64_t ScenarioResult::missed() const {
  const auto too_early = counts.not_fired.find(std::string(ready_before_init));
  return counts.missed() + (too_early == counts.not_fired.end() ? 0 : too_early->second);
}

bool ScenarioResult::is_blind_spot() const {
  // A sweep is meant to start below what the profile notices.
  return !is_control() && missed() > 0 && scenario.dose.empty() && !type->expected.empty();
}

std::map<std::pair<std::string_view, std::optional<size_t>>, size_t> ScenarioResult::matrix()
    const {
  std::map<std::pair<std::string_view, std::optional<size_t>>, size_t> cells;
  for (const Group& group : failures)
    cells[{group.kind, group.stage}] += group.runs.size();
  return cells;
}

void Sensitivity::add(const Series& series) {
  const Manifest& own = series.manifest();
  const Evidence& evidence = series.evidence();
  ScenarioResult result;
  result.fault = "none";
  result.scenario = own.scenario.value();
  result.runs = series.everything().finished();
  result.failures = series.failures().ranked();
  result.decision = decide(own.gate, evidence);
  if (own.faults.empty() || scenarios.empty())
    manifest = own;
  if (!own.faults.empty()) {
    result.fault = own.faults.front();
    result.type = find_fault_type(result.fault);
    result.counts = series.totals().faults.front();
    for (const FailureClass expected : result.type->expected)
      if (const auto found = result.counts.classes.find(expected);
          found != result.counts.classes.end())
        result.as_expected += found->second;
    result.detection_bound = lower_bound({result.counts.detected, result.counts.missed()},
                                         own.gate.confidence, evidence.method);
    result.time_to_detection = describe(series.detection_times_s(), own.gate.confidence);
    const auto missed = std::ranges::find_if(series.rows(), [](const Row& row) {
      return row.fired != 0 && row.verdict == Verdict::pass;
    });
    if (missed != series.rows().end())
      result.missed_run = missed->run;
  }
  complete = complete && evidence.complete;
  for (const std::string& gap : strict_gaps(evidence))
    gaps_of_parts.push_back(
        fmt::format("in {}, {}", result.is_control() ? "the control" : result.fault, gap));
  if (result.is_control())
    std::ranges::move(gaps_in(own.gate, evidence), std::back_inserter(gaps_of_parts));
  elapsed = std::max(elapsed, series.costs().elapsed);
  const auto later = std::ranges::find_if(
      scenarios, [&](const auto& other) { return other.scenario.place > result.scenario.place; });
  scenarios.insert(later, std::move(result));
}

uint64_t Sensitivity::false_alarms() const {
  const auto control = std::ranges::find_if(scenarios, &ScenarioResult::is_control);
  return control == scenarios.end() ? 0 : control->failed();
}

std::optional<std::string> Sensitivity::noticed_from() const {
  std::optional<std::string> dose;
  for (const ScenarioResult& result : scenarios)
    if (!result.scenario.dose.empty() && result.counts.fired > 0)
      dose = result.decision == Decision::reject
                 ? std::optional(dose.value_or(result.scenario.dose))
                 : std::nullopt;
  return dose;
}

size_t Sensitivity::idle_faults() const {
  return std::ranges::count_if(scenarios, [](const auto& result) {
    return !result.is_control() && result.counts.fired == 0;
  });
}

Gaps Sensitivity::gaps() const {
  Gaps found = gaps_of_parts;
  if (scenarios.back().scenario.place >= scenarios.size() || scenarios.size() == 1)
    found.emplace_back("a scenario's folder is missing");
  if (idle_faults() > 0)
    found.push_back(count_of(idle_faults(), "fault") + " did not fire");
  return found;
}

Decision Sensitivity::decision() const {
  if (std::ranges::any_of(scenarios, &ScenarioResult::is_blind_spot))
    return Decision::reject;
  return earned(false_alarms() == 0 ? Decision::accept : Decision::inconclusive, gaps());
}

} // namespace bootfarm
