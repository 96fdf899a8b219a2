#include "models/powercut/cut_study.hpp"

namespace bootfarm {

Gaps CutStudy::gaps() const {
  if (!plan.obstacle.empty())
    return {plan.obstacle};
  Gaps gaps = strict_gaps(series.evidence());
  // States that differ only where the guest never reads go the same way, which is no gap.
  Evidence distinct = series.evidence();
  distinct.counted.repeats = 0;
  std::ranges::copy(gaps_in({}, distinct), std::back_inserter(gaps));
  if (gaps.empty() && tested() == 0)
    gaps.emplace_back("no cut was booted");
  return gaps;
}

Decision CutStudy::decision() const {
  return earned(failed() > 0 ? Decision::reject : Decision::accept, gaps());
}

CutFinding CutStudy::smallest_of(const Group& group) const {
  std::vector<CutFinding> known;
  std::ranges::copy_if(plan.findings, std::back_inserter(known), [&](const CutFinding& finding) {
    return std::ranges::binary_search(group.runs, finding.run);
  });
  if (known.empty())
    for (const uint64_t run : group.runs)
      known.push_back({.run = run, .cut = plan.choice.cuts.at(run - 1)});
  return *std::ranges::min_element(known, {}, [](const CutFinding& finding) {
    const Cut& cut = finding.cut;
    return std::tuple(cut.state.lost_count(), cut.state.torn_at > 0, cut.at);
  });
}

} // namespace bootfarm
