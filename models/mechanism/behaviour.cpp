#include "models/mechanism/behaviour.hpp"

#include <boost/math/special_functions/beta.hpp>

namespace bootfarm::mechanism {
namespace {

/// Clopper and Pearson's interval, at the size that an unweighted sample of the same precision has.
Estimate weighted_share(double weight, double total, double squares, double confidence) {
  const double tail = (1 - confidence) / 2;
  const double hits = total > 0 ? weight * total / squares : 0;
  const double misses = total > 0 ? (total - weight) * total / squares : 0;
  return {total > 0 ? weight / total : 0,
          hits > 1e-9 ? boost::math::ibeta_inv(hits, std::max(misses, 0.0) + 1, tail) : 0,
          misses > 1e-9 ? boost::math::ibeta_inv(hits + 1, misses, 1 - tail) : 1};
}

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
  for (const double weight : weights) {
    const auto [share, low, high] = weighted_share(weight, total, squares, confidence);
    // A fault that is never reached does nothing.
    const double certain = shares.empty() ? 1 - reached_share : 0;
    shares.push_back({certain + reached_share * share, certain + reached_share * low,
                      certain + reached_share * high});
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
  struct Sums {
    double sites = 0;
    double weights = 0;
    double squares = 0;
  };
  std::map<std::pair<size_t, std::string>, FragileFunction> functions;
  std::vector<Sums> sums(study.programs.size());
  for (size_t pair = 0; pair < strata.size(); ++pair) {
    const size_t program = study.pairs[pair].program;
    for (const Stratum& stratum : strata[pair]) {
      sums[program].sites += study.view.reached_only ? stratum.reached : stratum.sites;
      for (const auto& [mutant, result] : stratum.sample) {
        const double weight = stratum.reached / static_cast<double>(stratum.sample.size());
        sums[program].weights += weight;
        sums[program].squares += weight * weight;
        const std::string& name = mutant->site.function;
        FragileFunction& function =
            functions.try_emplace({program, name}, FragileFunction{program, name}).first->second;
        ++function.mutants;
        if (result->failure != FailureType::wrong_output)
          continue;
        ++function.wrong_outputs;
        function.share.value += weight;
        if (function.result == nullptr || function.result->differs_untraced ||
            !result->differs_untraced)
          std::tie(function.example, function.result) = std::pair(mutant, result);
      }
    }
  }
  std::vector<FragileFunction> ranked;
  for (auto& [key, function] : functions) {
    const auto& [sites, weights, squares] = sums[function.program];
    const auto [share, low, high] =
        weighted_share(function.share.value, weights, squares, study.view.confidence);
    function.share = {share * weights / sites, low * weights / sites, high * weights / sites};
    if (function.wrong_outputs > 0)
      ranked.push_back(function);
  }
  std::ranges::stable_sort(ranked, std::greater{},
                           [](const FragileFunction& function) { return function.share.value; });
  for (FragileFunction& function : ranked) {
    function.worst_rank = 0;
    for (const auto& [key, other] : functions) {
      function.best_rank += other.share.low > function.share.high ? 1 : 0;
      function.worst_rank += other.share.high >= function.share.low ? 1 : 0;
    }
  }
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
