#pragma once

#include "models/mechanism/spectrum.hpp"
#include "models/mechanism/study.hpp"
#include "models/statistics/distribution.hpp"

namespace bootfarm::mechanism {

/// By run, from 1. Those that are missing have not been run yet.
using Results = std::map<uint64_t, MutantResult>;

/// The sites of one operator under one input, and what the sample of them did.
struct Stratum {
  double sites = 0;
  double reached = 0;
  std::vector<std::pair<const Mutant*, const MutantResult*>> sample;
};

using Strata = std::vector<Stratum>;

/// For each pair, by operator. They point into the arguments.
std::vector<Strata> stratify(const Study& study, const Injection& injection,
                             const Results& results);

/// How a program behaves with one fault, drawn from its fault distribution.
struct Behaviour {
  /// By ErrorType and by FailureType. Empty if there is no site.
  std::vector<Estimate> errors;
  std::vector<Estimate> failures;
  uint64_t mutants = 0;
  /// The share of the sites that is reached.
  double reached = 0;
};

/// Each stratum counts by its sites. The intervals are Clopper and Pearson's, at the size that an
/// unweighted sample of the same precision would have.
Behaviour weigh(const Strata& strata, const View& view);

Spectrum spectrum_of(const std::vector<Estimate>& estimates);

struct FragileFunction {
  size_t program = 0;
  std::string name;
  /// The share of its program's faults that lie here and give wrong output in silence.
  Estimate share;
  /// The places in the ranking, from 1, that the intervals leave open to it.
  size_t best_rank = 1;
  size_t worst_rank = 1;
  uint64_t mutants = 0;
  uint64_t wrong_outputs = 0;
  /// One of those, which does the same outside the tracer if any does.
  const Mutant* example = nullptr;
  const MutantResult* result = nullptr;
};

/// Worst first, and only those with some wrong output.
std::vector<FragileFunction> rank_functions(const Study& study, const std::vector<Strata>& strata);

/// The states from the first error to the end of the run, in order, of mutants that failed so.
std::vector<double> distances(const Results& results, FailureType failure);

} // namespace bootfarm::mechanism
