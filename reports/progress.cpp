#include "reports/progress.hpp"

#include <fmt/core.h>

#include "models/text.hpp"

namespace bootfarm {
namespace {

/// The time until the slowest campaign stops at the latest, if that can be told.
std::optional<Duration> time_left(const std::vector<Plan>& plans,
                                  const std::vector<LiveFigures>& at_start,
                                  const std::vector<LiveFigures>& now, Duration running) {
  double runs_done = 0;
  double runs_left = 0;
  bool counts_runs = true;
  std::optional<Duration> by_clock;
  for (size_t campaign = 0; campaign < plans.size(); ++campaign) {
    const uint64_t done = now[campaign].tally.progress().size();
    runs_done += static_cast<double>(done - at_start[campaign].tally.progress().size());
    counts_runs = counts_runs && plans[campaign].runs;
    if (!now[campaign].tally.complete())
      runs_left += static_cast<double>(plans[campaign].own_runs().value_or(done) - done);
    if (const auto duration = plans[campaign].duration)
      by_clock = std::max(by_clock.value_or(Duration{}),
                          *duration - at_start[campaign].tally.elapsed() - running);
  }
  if (!counts_runs || runs_done == 0)
    return by_clock;
  const double by_count =
      std::min(to_seconds(running) * runs_left / runs_done, to_seconds(limits::longest_duration));
  return std::min(from_seconds(by_count), by_clock.value_or(Duration::max()));
}

} // namespace

std::string progress_line(const std::vector<Plan>& plans, const std::vector<LiveFigures>& at_start,
                          const std::vector<LiveFigures>& now, Duration running,
                          std::optional<size_t> columns) {
  Counts all;
  uint64_t planned = 0;
  double bound = 1;
  for (size_t campaign = 0; campaign < plans.size(); ++campaign) {
    const Tally& tally = now[campaign].tally;
    const Evidence evidence = tally.evidence();
    all += tally.everything();
    planned += plans[campaign].own_runs().value_or(0);
    bound = std::min(
        bound, lower_bound(evidence.counted.trials, tally.gate().confidence, evidence.method));
  }
  const auto left = time_left(plans, at_start, now, running);
  std::string line = fmt::format("{}{} runs, {} passed, {} failed", all.finished(),
                                 planned > 0 ? fmt::format("/{}", planned) : "", all.trials.passed,
                                 all.trials.failed);
  if (all.set_apart > 0)
    line += fmt::format(", {} known", all.set_apart);
  if (all.errors > 0)
    line += ", " + count_of(all.errors, "error");
  if (left)
    line += fmt::format(", {} left", format_duration(std::max<Duration>(
                                         std::chrono::ceil<std::chrono::seconds>(*left), 1s)));
  // The bound of a handful of boots says nothing.
  if (bound >= 0.5)
    line += ", pass probability at least " + format_probability(bound);
  if (!columns)
    return line;
  constexpr size_t width = 20;
  if (left && line.size() + width + 4 < *columns) {
    const auto filled =
        static_cast<size_t>(width * to_seconds(running) / to_seconds(running + *left + 1ns));
    line = fmt::format("[{:#<{}}{:-<{}}] {}", "", filled, "", width - filled, line);
  }
  return std::string(clip(line, *columns - 1));
}

} // namespace bootfarm
