#include "host/mechanism/findings.hpp"

#include "host/mechanism/state_file.hpp"

namespace bootfarm::mechanism {
namespace {

GoldenSpectra spectra_of(const Profiler& profiler) {
  return {shares_of(profiler.state_counts()), shares_of(profiler.branch_counts()),
          profiler.leaf_calls, profiler.leaf_states};
}

void count_spectra(const StudyFolder& folder, Findings& findings) {
  const Study& study = findings.study;
  for (size_t program = 0; program < study.programs.size(); ++program) {
    Profiler pooled(study.view.k);
    for (size_t pair = 0; pair < study.pairs.size(); ++pair) {
      if (study.pairs[pair].program != program)
        continue;
      Profiler own(study.view.k);
      StateReader reader(folder.states_file(pair));
      for (States states = reader.next(); !states.empty(); states = reader.next())
        own.add(states);
      pooled += own;
      findings.spectra.push_back(spectra_of(own));
    }
    findings.pooled.push_back(spectra_of(pooled));
  }
}

} // namespace

Findings read_findings(const StudyFolder& folder, Study study, Step last) {
  Findings findings{std::move(study)};
  for (size_t pair = 0; pair == findings.goldens.size() && pair < findings.study.pairs.size();
       ++pair)
    if (auto golden = folder.golden(pair))
      findings.goldens.push_back(std::move(*golden));
  const bool is_traced = findings.goldens.size() == findings.study.pairs.size();
  if (is_traced && (last == Step::spectra || last >= Step::cluster))
    count_spectra(folder, findings);
  if (is_traced && last >= Step::inject)
    findings.injection = folder.injection();
  if (findings.injection && last >= Step::run)
    findings.results = folder.results();
  if (findings.injection && last >= Step::classify)
    findings.strata = stratify(findings.study, *findings.injection, findings.results);
  if (findings.injection && last >= Step::cluster &&
      findings.results.size() == findings.injection->runs)
    findings.clusters = find_clusters(findings.study, findings.spectra, findings.strata);
  if (findings.clusters && last == Step::reliability)
    findings.reliability = find_reliability(findings.study, findings.strata, *findings.clusters);
  return findings;
}

} // namespace bootfarm::mechanism
