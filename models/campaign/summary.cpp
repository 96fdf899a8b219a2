#include "models/campaign/summary.hpp"

#include <fmt/format.h>

#include "models/statistics/independence.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

void describe_times(const Series& series, Summary& summary) {
  const double confidence = series.manifest().gate.confidence;
  std::vector<double> observed;
  for (const Row& row : series.rows())
    if (row.is_timed_pass())
      observed.push_back(to_seconds(row.observed));
  summary.observed = describe(std::move(observed), confidence);
  summary.time = describe(series.times_s(), confidence);
  for (size_t stage = 0; stage < series.manifest().stages.size(); ++stage)
    summary.stages.push_back(describe(series.times_s(stage), confidence));
  if (!summary.time)
    return;
  for (const Percentile& percentile : summary.time->percentiles)
    if (!percentile.at_most)
      summary.notes.push_back(fmt::format(
          "{} cannot bound p{}: that takes {}", count_of(summary.time->count, "passed run"),
          percentile.percent, count_to_bound(percentile.percent / 100.0, confidence)));
  if (series.inexact_times() > 0)
    summary.notes.push_back(
        fmt::format("in {} the ready line has no timestamp, so its time is a lower bound",
                    count_of(series.inexact_times(), "console")));
}

void warn_of_dependence(const Series& series, std::vector<std::string>& warnings) {
  std::vector<bool> failed;
  std::vector<uint64_t> suspects;
  for (const Row& row : series.rows()) {
    if (row.counted)
      failed.push_back(row.verdict == Verdict::fail);
    if (row.host_suspect)
      suspects.push_back(row.run);
  }
  if (failures_bunch(failed))
    warnings.emplace_back("failures bunch in time, and the bounds assume independent runs");
  if (const auto drift = find_drift(series.times_s()))
    warnings.push_back(fmt::format(
        "boot times drift, from a median of {} in the first third to {} in the last, and the "
        "bounds assume independent runs",
        format_duration(from_seconds(drift->early_median)),
        format_duration(from_seconds(drift->late_median))));
  if (!suspects.empty())
    warnings.push_back(
        fmt::format("the host was starved or suspended during {}, such as run {}; try a lower -j",
                    count_of(suspects.size(), "timeout"), suspects.front()));
}

std::vector<Group> new_failures(const Series& series) {
  std::set<uint64_t> set_apart;
  for (const Row& row : series.rows())
    if (row.set_apart)
      set_apart.insert(series.failures().all()[row.group].example);
  auto groups = series.failures().ranked();
  std::erase_if(groups, [&](const Group& group) { return set_apart.contains(group.example); });
  return groups;
}

std::optional<uint64_t> runs_to_accept(const Series& series) {
  const Gate& gate = series.manifest().gate;
  const Evidence& evidence = series.evidence();
  const Method method = series.manifest().plan.is_fixed() && series.manifests().size() == 1
                            ? Method::clopper_pearson
                            : Method::anytime;
  const uint64_t failures = evidence.seen.trials.failed + evidence.seen.errors_after_output;
  const auto needed = runs_needed(gate, failures, method, evidence.seen.timeliness);
  if (needed <= evidence.counted.trials.total())
    return std::nullopt;
  // Known bugs will take their share of those runs too.
  const Counts& counted = evidence.counted;
  const uint64_t trials = std::max<uint64_t>(counted.trials.total(), 1);
  return needed.value() + (needed.value() * counted.set_apart + trials - 1) / trials;
}

} // namespace

std::vector<std::string> doubts(const Series& series) {
  std::vector<std::string> warnings = series.damage();
  if (series.manifest().clock == RunClock::guest_polled)
    warnings.emplace_back(
        "this QEMU hides the symbols that the exact guest clock needs, so times are kernel stamps, "
        "and deadlines are polled");
  if (std::ranges::any_of(series.manifests(), [&](const Manifest& merged) {
        return merged.gate != series.manifest().gate;
      }))
    warnings.emplace_back("the merged campaigns differ in their gates, and the first's applies");
  warn_of_dependence(series, warnings);
  return warnings;
}

Summary summarise(const Series& series) {
  const Gate& gate = series.manifest().gate;
  const Evidence& evidence = series.evidence();
  Summary summary{
      .decision = decide(gate, evidence),
      .reasons = reasons(gate, evidence),
      .lower_bound = lower_bound(evidence.counted.trials, gate.confidence, evidence.method),
      .upper_bound = upper_bound(evidence.counted.trials, gate.confidence, evidence.method),
      .failures = new_failures(series),
      .warnings = doubts(series)};
  if (summary.decision == Decision::accept && !series.damage().empty() && !evidence.complete) {
    summary.decision = Decision::inconclusive;
    summary.reasons = {"the journal is damaged, and the lost runs may hold failures"};
  }
  if (summary.decision == Decision::inconclusive)
    summary.runs_to_accept = runs_to_accept(series);
  describe_times(series, summary);

  return summary;
}

} // namespace bootfarm
