// What the numbers on a console mean for a run's outcome.

#include "models/run/readiness.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

/// The value is no part of it, so that the runs past one limit make one group.
std::optional<std::string> problem_with(const Measure& measure, const event::Measured* last) {
  const auto problem = [&](const std::string& what) {
    return fmt::format("measure '{}' {}", measure.terms.name, what);
  };
  if (last == nullptr)
    return measure.optional ? std::nullopt : std::optional(problem("was never printed"));
  if (!last->value)
    return problem("is no plain number; mend the group in its pattern");
  if (measure.min && *last->value < *measure.min)
    return problem("is below its min of " + measure.terms.show(*measure.min));
  if (measure.max && *last->value > *measure.max)
    return problem("is above its max of " + measure.terms.show(*measure.max));
  return std::nullopt;
}

} // namespace

void Readiness::on(const event::Measured& measured, const Event& event) {
  outcome_.measures.at(measured.measure) = measured.value;
  if (measured.line.empty())
    last_measured_.erase(measured.measure);
  else
    last_measured_.insert_or_assign(measured.measure, std::pair(measured, event.line));
}

void Readiness::judge_measures(bool is_last_chance) {
  const bool was_open = can_fail();
  for (size_t place = 0; was_open && place < profile_->measures.size(); ++place) {
    const auto last = last_measured_.find(place);
    const bool is_printed = last != last_measured_.end();
    const auto problem =
        problem_with(profile_->measures[place], is_printed ? &last->second.first : nullptr);
    if (!problem || !(is_printed || is_last_chance))
      continue;
    if (std::ranges::count(outcome_.failed_measures, place) == 0)
      outcome_.failed_measures.push_back(place);
    if (!can_fail() || note_if_known(*problem))
      continue;
    outcome_.excerpt = is_printed ? last->second.first.line : "";
    fail(FailureClass::check_failed, *problem, now_, is_printed ? last->second.second : 0);
  }
}

} // namespace bootfarm
