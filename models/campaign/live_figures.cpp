#include "models/campaign/live_figures.hpp"

#include <cmath>

namespace bootfarm {

const std::vector<double>& Histogram::bounds() {
  static const auto all = [] {
    std::vector<double> result{0.001, 0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.04};
    while (result.back() < 900) {
      const double next = result.back() * (result.back() < 0.07 ? 1.2 : 1.04);
      // Three digits make a readable label.
      const double scale = std::pow(10, 2 - std::floor(std::log10(next)));
      result.push_back(std::round(next * scale) / scale);
    }
    return result;
  }();
  return all;
}

void Histogram::add(Duration time) {
  const double seconds = to_seconds(time);
  ++counts.at(std::lower_bound(bounds().begin(), bounds().end(), seconds) - bounds().begin());
  sum += seconds;
}

void LiveFigures::add(const JournalEntry& entry) {
  if (tally.add(entry))
    describe(std::get<RunRecord>(entry));
}

void LiveFigures::describe(const RunRecord& record) {
  const Outcome& outcome = record.outcome;
  totals.add(record);
  if (outcome.verdict == Verdict::pass) {
    if (!outcome.is_timed())
      return;
    time.add(outcome.time);
    Duration before{};
    for (size_t stage = 0; stage < outcome.stage_times.size(); ++stage) {
      if (std::ranges::count(outcome.skipped_stages, stage) == 0)
        stage_durations.at(stage).add(outcome.stage_times[stage] - before);
      before = outcome.stage_times[stage];
    }
  } else if (outcome.verdict == Verdict::fail && !outcome.ended_by_known) {
    ++failures[{outcome.failure_class, outcome.last_stage()}];
    const std::pair key{outcome.failure_class, outcome.signature};
    if (signatures.size() < most_signatures || signatures.contains(key)) {
      FailureCount& seen = signatures[key];
      seen = {seen.count + 1, std::max(seen.latest_run, record.run)};
    }
  }
}

} // namespace bootfarm
