#include "models/mechanism/behaviour.hpp"

#include <boost/math/special_functions/beta.hpp>

namespace bootfarm::mechanism {
namespace {

template <class Type, class Read>
std::vector<Estimate> estimate_shares(const Strata& strata, double reached_share, double confidence,
                                      Read type_of) {
  std::vector<double> weights(names<Type>.size());
  double total = 0;
  double squares = 0;
  for (const Stratum& stratum : strata) {
    for (const auto& [mutant, result] : stratum.sample) {
      const double weight = stratum.reached / static_cast<double>(stratum.sample.size());
      weights[static_cast<size_t>(type_of(*result))] += weight;
      total += weight;
      squares += weight * weight;
    }
  }
  std::vector<Estimate> shares;
  const double tail = (1 - confidence) / 2;
  for (const double weight : weights) {
    const double hits = total > 0 ? weight * total / squares : 0;
    const double misses = total > 0 ? (total - weight) * total / squares : 0;
    // A fault that is never reached does nothing.
    const double certain = shares.empty() ? 1 - reached_share : 0;
    shares.push_back(
        {certain + reached_share * (total > 0 ? weight / total : 0),
         certain +
             reached_share * (hits > 1e-9 ? boost::math::ibeta_inv(hits, misses + 1, tail) : 0),
         certain + reached_share *
                       (misses > 1e-9 ? boost::math::ibeta_inv(hits + 1, misses, 1 - tail) : 1)});
  }
  return shares;
}

} // namespace

std::vector<Strata> stratify(const Study& study, const Injection& injection,
                             const Results& results) {
  std::vector<Strata> all(study.pairs.size());
  for (size_t pair = 0; pair < all.size(); ++pair)
    for (size_t kind = 0; kind < operator_count; ++kind)
      all[pair].push_back(
          {static_cast<double>(injection.sites.at(study.pairs[pair].program).at(kind)),
           static_cast<double>(injection.reached.at(pair).at(kind))});
  for (const Mutant& mutant : injection.mutants)
    if (const auto result = results.find(mutant.run); result != results.end())
      all.at(mutant.pair)
          .at(static_cast<size_t>(mutant.site.kind))
          .sample.emplace_back(&mutant, &result->second);
  return all;
}

Behaviour weigh(const Strata& strata, const View& view) {
  Behaviour behaviour;
  double sites = 0;
  for (const Stratum& stratum : strata) {
    sites += stratum.sites;
    behaviour.reached += stratum.reached;
    behaviour.mutants += stratum.sample.size();
  }
  behaviour.reached /= std::max(sites, 1.0);
  if (sites == 0 || (behaviour.mutants == 0 && (view.reached_only || behaviour.reached > 0)))
    return behaviour;
  const double share = view.reached_only ? 1 : behaviour.reached;
  behaviour.errors = estimate_shares<ErrorType>(
      strata, share, view.confidence, [](const MutantResult& result) { return result.error.type; });
  behaviour.failures = estimate_shares<FailureType>(
      strata, share, view.confidence, [](const MutantResult& result) { return result.failure; });
  return behaviour;
}

Spectrum spectrum_of(const std::vector<Estimate>& estimates) {
  Spectrum shares;
  shares.reserve(estimates.size());
  for (const Estimate& estimate : estimates)
    shares.push_back(estimate.value);
  return shares;
}

std::vector<FragileFunction> rank_functions(const Study& study, const std::vector<Strata>& strata) {
  std::map<std::pair<size_t, std::string>, FragileFunction> functions;
  std::vector<double> sites(study.programs.size());
  for (size_t pair = 0; pair < strata.size(); ++pair) {
    const size_t program = study.pairs[pair].program;
    for (const Stratum& stratum : strata[pair]) {
      sites[program] += study.view.reached_only ? stratum.reached : stratum.sites;
      for (const auto& [mutant, result] : stratum.sample) {
        const std::string& name = mutant->site.function;
        FragileFunction& function =
            functions.try_emplace({program, name}, FragileFunction{program, name}).first->second;
        ++function.mutants;
        if (result->failure != FailureType::wrong_output)
          continue;
        ++function.wrong_outputs;
        function.share += stratum.reached / static_cast<double>(stratum.sample.size());
        function.example = mutant->run;
      }
    }
  }
  std::vector<FragileFunction> ranked;
  for (const auto& [key, function] : functions)
    if (function.wrong_outputs > 0)
      ranked.emplace_back(function).share /= sites[function.program];
  std::ranges::stable_sort(ranked, std::greater{}, &FragileFunction::share);
  return ranked;
}

std::vector<double> distances(const Results& results, FailureType failure) {
  std::vector<double> all;
  for (const auto& [run, result] : results)
    if (result.failure == failure && result.error.type != ErrorType::none)
      all.push_back(static_cast<double>(result.states - result.error.state));
  std::ranges::sort(all);
  return all;
}

} // namespace bootfarm::mechanism
