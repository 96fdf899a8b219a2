#include "reports/plan_report.hpp"

#include <set>

#include <fmt/core.h>

#include "models/campaign/decision.hpp"
#include "models/text.hpp"
#include "reports/json.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {
namespace {

constexpr std::array<uint64_t, 8> series_lengths{10, 30, 100, 300, 500, 1000, 3000, 10000};
constexpr Method exact = Method::clopper_pearson;

std::set<uint64_t> failure_counts(const PlanQuestion& question) {
  return {0, 1, 2, 3, 5, question.failures.value_or(0)};
}

double bound_after(const PlanQuestion& question, uint64_t runs, Method method) {
  const uint64_t failures = std::min(question.failures.value_or(0), runs);
  return lower_bound({runs - failures, failures}, question.gate.confidence, method);
}

/// As many clean runs show a failure of this rate fixed as would have shown it, were it there.
std::optional<uint64_t> runs_to_show_fixed(const PlanQuestion& question) {
  const double rate = question.failure_rate.value();
  return rate == 1 ? 1 : runs_needed(1 - rate, 0, question.gate.confidence, exact);
}

std::string or_too_many(std::optional<uint64_t> runs) {
  return runs ? std::to_string(*runs) : "too many";
}

std::string rate_answer(const PlanQuestion& question) {
  const double rate = question.failure_rate.value();
  std::string text = fmt::format(
      "a failure in 1 boot of {:.6g} is shown fixed ({}) by {} runs without it\n", 1 / rate,
      format_percent(question.gate.confidence), or_too_many(runs_to_show_fixed(question)));
  text += fmt::format("\n{:>10}  chance to see it at least once\n", "runs");
  std::set<uint64_t> lengths(series_lengths.begin(), series_lengths.end());
  lengths.insert(question.runs.value_or(series_lengths.front()));
  for (const uint64_t runs : lengths)
    text += fmt::format("{:>10}  {:.1f}%\n", runs, 100 * chance_to_see(rate, runs));
  return text;
}

} // namespace

std::string text_report(const PlanQuestion& question) {
  if (question.failure_rate)
    return rate_answer(question);
  const Gate& gate = question.gate;
  const uint64_t failures = question.failures.value_or(0);
  const std::string with = failures == 0 ? "no failures" : count_of(failures, "failure");
  std::string text;
  if (question.budget)
    text += fmt::format("{} holds about {} runs, at the measured {:.0f} an hour\n",
                        format_duration(*question.budget), question.runs.value_or(0),
                        question.runs_per_hour);
  if (question.runs) {
    const double bound = bound_after(question, *question.runs, exact);
    text +=
        fmt::format("{} with {} show a pass probability of at least {} ({}): {}\n",
                    count_of(*question.runs, "run"), with, format_probability(bound, gate.p_min),
                    format_percent(gate.confidence), in_words(bound));
  }
  text += fmt::format("a gate of {} at {} needs {} runs with {}\n", gate.p_min.value(),
                      format_percent(gate.confidence),
                      or_too_many(runs_needed(gate, failures, exact)), with);
  text += fmt::format("\n{:>10}{:>14}{:>28}\n", "failures", "runs with -n",
                      "with --until-decided/--for");
  for (const uint64_t count : failure_counts(question))
    text += fmt::format("{:>10}{:>14}{:>28}\n", count, or_too_many(runs_needed(gate, count, exact)),
                        or_too_many(runs_needed(gate, count, Method::anytime)));
  text += fmt::format("\n{:>10}{:>14}  with {}\n", "runs", "lower bound", with);
  for (const uint64_t runs : series_lengths) {
    const double bound = bound_after(question, runs, exact);
    text += fmt::format("{:>10}{:>14}  {}\n", runs, format_probability(bound), in_words(bound));
  }
  return text;
}

std::string json_report(const PlanQuestion& question) {
  const Gate& gate = question.gate;
  const uint64_t failures = question.failures.value_or(0);
  Json report{{"p_min", gate.p_min.value()},
              {"confidence", gate.confidence},
              {"failures", failures},
              {"runs_needed", or_null(runs_needed(gate, failures, exact))}};
  for (const uint64_t count : failure_counts(question))
    report["by_failures"].push_back(
        {{"failures", count},
         {"runs", or_null(runs_needed(gate, count, exact))},
         {"runs_anytime", or_null(runs_needed(gate, count, Method::anytime))}});
  for (const uint64_t runs : series_lengths)
    report["by_runs"].push_back(
        {{"runs", runs}, {"lower_bound", bound_after(question, runs, exact)}});
  if (const auto runs = question.runs)
    report.update({{"runs", *runs},
                   {"lower_bound", bound_after(question, *runs, exact)},
                   {"lower_bound_anytime", bound_after(question, *runs, Method::anytime)}});
  if (question.budget)
    report.update(
        {{"budget_s", to_seconds(*question.budget)}, {"runs_per_hour", question.runs_per_hour}});
  if (const auto rate = question.failure_rate)
    report.update(
        {{"failure_rate", *rate},
         {"runs_to_show_fixed", or_null(runs_to_show_fixed(question))},
         {"chance_to_see", question.runs ? Json(chance_to_see(*rate, *question.runs)) : Json()}});
  return json_line(report);
}

} // namespace bootfarm
