#include "models/campaign/evidence.hpp"

#include <fmt/core.h>

#include "models/text.hpp"

namespace bootfarm {

Evidence& Evidence::operator+=(const Evidence& part) {
  counted += part.counted;
  seen += part.seen;
  lost += part.lost;
  unfinished += part.unfinished;
  launches_cut += part.launches_cut;
  return *this;
}

Trials Evidence::at_worst(const Counts& runs) const {
  // The repeat of a run whose verdict was lost must not add a pass that there never was.
  return {runs.trials.passed - std::min(runs.trials.passed, runs.copies + lost),
          runs.trials.failed + doubts()};
}

Gaps idle_properties(const Gate& gate, const std::vector<uint64_t>& exercised) {
  Gaps gaps;
  for (size_t i = 0; i < gate.properties.size(); ++i)
    if (exercised.at(i) == 0 &&
        std::ranges::count(gate.optional_properties, gate.properties[i]) == 0)
      gaps.push_back(fmt::format(
          "property '{}' was never exercised; check its patterns and names, or list it in "
          "monitor.optional",
          gate.properties[i]));
  return gaps;
}

Gaps gaps_in(const Gate& gate, const Evidence& evidence) {
  const Counts& runs = evidence.counted;
  Gaps gaps = runs.finished() > 0 ? idle_properties(gate, evidence.seen.exercised) : Gaps{};
  if (runs.distinct() * 2 < runs.finished())
    gaps.push_back(fmt::format("most of the {} runs are exact repeats: there are only {}",
                               runs.finished(), count_of(runs.distinct(), "distinct execution")));
  if (evidence.lost > 0 && !evidence.complete)
    gaps.emplace_back("the journal is damaged, and the lost runs may hold failures");
  if (evidence.missing_shards > 0)
    gaps.push_back(fmt::format("{} missing; give every folder, or --allow-missing",
                               evidence.missing_shards == 1
                                   ? "a shard is"
                                   : fmt::format("{} shards are", evidence.missing_shards)));
  return gaps;
}

Gaps strict_gaps(const Evidence& evidence) {
  Gaps gaps;
  if (!evidence.complete)
    gaps.emplace_back("the runs are not complete");
  if (evidence.doubts() > 0)
    gaps.push_back(fmt::format("the guest may have caused {} without a verdict",
                               count_of(evidence.doubts(), "run")));
  return gaps;
}

} // namespace bootfarm
