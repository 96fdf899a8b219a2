#include "models/mechanism/analysis.hpp"

#include <numeric>

#include "models/statistics/random.hpp"

namespace bootfarm::mechanism {
namespace {

// A history lasts until a fault has been active with a probability of 95%.
constexpr double history_length = 3;
constexpr int histories = 200;

Labels programs_of(const Study& study) {
  Labels programs;
  programs.reserve(study.pairs.size());
  for (const Pair& pair : study.pairs)
    programs.push_back(pair.program);
  return programs;
}

Matrix similarities(Matrix matrix) {
  for (auto& row : matrix)
    std::ranges::transform(row, row.begin(), similarity);
  return matrix;
}

Arrangement arrange(std::string_view by, const std::vector<Spectrum>& spectra, const Study& study) {
  Arrangement result{by, divergences(spectra)};
  result.embedding = embed(result.divergences);
  result.clustering = cluster_points(result.embedding.points, study.view.clusters, study.seed);
  const Labels& labels = result.clustering.labels;
  result.centres.assign(result.clustering.count, Spectrum(spectra.front().size()));
  for (size_t pair = 0; pair < spectra.size(); ++pair) {
    const auto members = static_cast<double>(std::ranges::count(labels, labels[pair]));
    for (size_t bin = 0; bin < spectra[pair].size(); ++bin)
      result.centres[labels[pair]].at(bin) += spectra[pair][bin] / members;
  }
  Labels each_alone(labels.size());
  std::iota(each_alone.begin(), each_alone.end(), 0);
  result.tightness =
      cohesion(similarities(result.divergences), labels, each_alone, study.seed).mean;
  return result;
}

/// The spectra of errors, and those of failures.
std::array<std::vector<Spectrum>, 2> fault_spectra(const std::vector<Strata>& strata,
                                                   std::optional<Operator> kind, const View& view) {
  std::array<std::vector<Spectrum>, 2> spectra;
  for (const Strata& own : strata) {
    const Behaviour behaviour =
        weigh(kind ? Strata{own.at(static_cast<size_t>(*kind))} : own, view);
    spectra[0].push_back(spectrum_of(behaviour.errors));
    spectra[1].push_back(spectrum_of(behaviour.failures));
  }
  return spectra;
}

} // namespace

Clusters find_clusters(const Study& study, const std::vector<GoldenSpectra>& spectra,
                       const std::vector<Strata>& strata) {
  std::vector<Spectrum> states;
  std::vector<Spectrum> branches;
  for (const GoldenSpectra& golden : spectra) {
    states.push_back(golden.states);
    branches.push_back(golden.branches);
  }
  auto [errors, failures] = fault_spectra(strata, std::nullopt, study.view);
  // Where no fault is reached, none does anything.
  for (size_t pair = 0; pair < strata.size(); ++pair) {
    if (errors[pair].empty()) {
      errors[pair] = {1, 0, 0, 0, 0};
      failures[pair] = {1, 0, 0, 0};
    }
  }
  Clusters clusters{{arrange("golden", states, study), arrange("errors", errors, study),
                     arrange("failures", failures, study), arrange("bip", branches, study)}};
  const auto judge = [&](const std::vector<Spectrum>& behaviour) {
    const Matrix likeness = similarities(divergences(behaviour));
    return std::array{cohesion(likeness, clusters.arrangements.front().clustering.labels,
                               programs_of(study), study.seed),
                      cohesion(likeness, clusters.arrangements.back().clustering.labels,
                               programs_of(study), study.seed)};
  };
  for (size_t place = 0; place <= operator_count; ++place) {
    const auto kind =
        place < operator_count ? std::optional(static_cast<Operator>(place)) : std::nullopt;
    const auto own = fault_spectra(strata, kind, study.view);
    clusters.predictions.push_back({kind, judge(own[0]), judge(own[1])});
  }
  return clusters;
}

std::vector<double> failure_counts(double failure_share, const View& view, uint64_t seed) {
  Random random(seed);
  std::vector<double> counts(view.intervals);
  for (int history = 0; history < histories; ++history) {
    double time = 0;
    for (uint64_t left = view.faults; left > 0; --left) {
      time -= std::log1p(-random.uniform()) / static_cast<double>(left);
      const auto interval =
          static_cast<size_t>(time / history_length * static_cast<double>(view.intervals));
      if (random.uniform() < failure_share && interval < counts.size())
        counts[interval] += 1.0 / histories;
    }
  }
  return counts;
}

Reliability find_reliability(const Study& study, const std::vector<Strata>& strata,
                             const Clusters& clusters) {
  Reliability reliability;
  for (const Strata& own : strata) {
    const Behaviour behaviour = weigh(own, study.view);
    // With the same dice for all, two pairs differ only by their faults.
    reliability.counts.push_back(
        failure_counts(behaviour.failures.empty() ? 0 : 1 - behaviour.failures.front().value,
                       study.view, study.seed));
  }
  // Negated, since cohesion takes more for better.
  Matrix likeness(strata.size(), std::vector<double>(strata.size()));
  for (size_t i = 0; i < strata.size(); ++i)
    for (size_t j = 0; j < strata.size(); ++j)
      for (size_t interval = 0; interval < study.view.intervals; ++interval)
        likeness[i][j] -=
            std::abs(reliability.counts[i][interval] - reliability.counts[j][interval]) /
            std::sqrt(2) / static_cast<double>(study.view.intervals);
  for (size_t kind = 0; kind < reliability.spreads.size(); ++kind) {
    const auto [mean, random, p] = cohesion(
        likeness, clusters.arrangements.at(kind).clustering.labels, programs_of(study), study.seed);
    reliability.spreads.at(kind) = {std::abs(mean), std::abs(random), p};
  }
  return reliability;
}

} // namespace bootfarm::mechanism
