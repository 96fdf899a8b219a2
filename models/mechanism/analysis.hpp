#pragma once

#include "models/mechanism/behaviour.hpp"
#include "models/mechanism/clustering.hpp"

namespace bootfarm::mechanism {

/// The spectra of one golden run, or of all of a program's together.
struct GoldenSpectra {
  Spectrum states;
  Spectrum branches;
  uint64_t leaf_calls = 0;
  uint64_t leaf_states = 0;

  /// Not a number without a call.
  double call_length() const {
    return static_cast<double>(leaf_states) / static_cast<double>(leaf_calls);
  }
};

/// The pairs, arranged by one kind of spectrum.
struct Arrangement {
  std::string_view by;
  Matrix divergences;
  Embedding embedding;
  Clustering clustering;
  /// Each cluster's mean spectrum.
  std::vector<Spectrum> centres;
  /// The mean similarity of two pairs in one cluster, whatever their programs.
  double tightness = NAN;
};

/// How well clusters of golden runs foretell behaviour with faults.
struct Prediction {
  /// None for all together.
  std::optional<Operator> kind;
  /// By FGBB, then by BIP.
  std::array<Cohesion, 2> errors;
  std::array<Cohesion, 2> failures;
};

struct Clusters {
  /// By golden run, errors and failures, and then by the baseline.
  std::array<Arrangement, 4> arrangements;
  std::vector<Prediction> predictions;
};

Clusters find_clusters(const Study& study, const std::vector<GoldenSpectra>& spectra,
                       const std::vector<Strata>& strata);

struct Reliability {
  /// For each pair, the mean number of failures in each interval.
  Matrix counts;
  /// For the first three arrangements: the standard deviation of two pairs' counts, over the
  /// intervals. Smaller is better.
  std::array<Cohesion, 3> spreads;
};

/// Faults become active at the exponential times of Jelinski and Moranda's model, and each fails as
/// often as that pair's mutants did.
std::vector<double> failure_counts(double failure_share, const View& view, uint64_t seed);

Reliability find_reliability(const Study& study, const std::vector<Strata>& strata,
                             const Clusters& clusters);

/// In the order in which a study takes them.
enum class Step : uint8_t { trace, spectra, inject, run, classify, cluster, reliability };

/// As far as a study has come. Each part needs those before it.
struct Findings {
  Study study;
  std::vector<Golden> goldens;
  /// By pair, and by program.
  std::vector<GoldenSpectra> spectra;
  std::vector<GoldenSpectra> pooled;
  std::optional<Injection> injection;
  Results results;
  /// These point into the two above.
  std::vector<Strata> strata;
  std::optional<Clusters> clusters;
  std::optional<Reliability> reliability;
};

} // namespace bootfarm::mechanism

template <>
inline constexpr auto bootfarm::names<bootfarm::mechanism::Step> =
    spellings("trace", "spectra", "inject", "run", "classify", "cluster", "reliability");
