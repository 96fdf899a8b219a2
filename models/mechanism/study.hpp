#pragma once

#include <map>

#include "models/limits.hpp"
#include "models/mechanism/operators.hpp"
#include "models/mechanism/states.hpp"

namespace bootfarm::mechanism {

struct Program {
  std::string name;
  /// An executable, or else C sources with the compiler's words.
  std::string file;
  std::vector<std::string> sources;
  std::vector<std::string> flags;
  /// A pattern for the functions that get faults. Empty for all.
  std::string functions;
  /// Where it was written, for errors.
  std::string origin;
};

/// A program with one of its inputs.
struct Pair {
  size_t program = 0;
  /// "PROGRAM/INPUT".
  std::string name;
  std::vector<std::string> args;
  std::string input;
  /// Copied into the scratch folder.
  std::vector<std::string> files;
  std::string origin;
};

struct RunLimits {
  /// A mutant may run this many times as much code as its golden run.
  uint64_t slowdown = 5;
  /// On the host's clock, for a program that waits.
  Duration time = 60s;
  uint64_t memory_bytes = 1024 * limits::mib;
  uint64_t output_bytes = 16 * limits::mib;
};

/// How results are looked at. None of it bears on a run.
struct View {
  unsigned k = 6;
  size_t clusters = 3;
  /// The spectra leave out the faults that an input never reaches.
  bool reached_only = false;
  double confidence = 0.95;
  /// For the reliability steps: the faults in a program, and the intervals of its history.
  uint64_t faults = 30;
  size_t intervals = 10;
};

/// What a study file asks for.
struct Study {
  static constexpr int format = 1;

  std::string name;
  uint64_t seed = 0;
  /// Reached faults to run, for each pair and operator.
  size_t mutants = 10;
  std::vector<Program> programs;
  std::vector<Pair> pairs;
  /// Further files and folders that programs may read.
  std::vector<std::string> readable;
  RunLimits limits;
  View view;
  /// A hash of all that bears on a run.
  std::string fingerprint;
  bool is_sandboxed = true;
};

struct Golden {
  static constexpr int format = 1;

  uint64_t states = 0;
  uint64_t blocks = 0;
  Duration took{};
  RunEnd end;
  /// The code that it ran: from each address, up to another.
  std::map<uint64_t, uint64_t> covered;

  void cover(uint64_t from, uint64_t to);
  bool reaches(const Site& site) const;
};

struct Mutant {
  size_t pair = 0;
  Site site;
  /// Its number in the campaign. 0 for a fault that the input never reaches, which needs no run.
  uint64_t run = 0;
};

using OperatorCounts = std::array<uint64_t, operator_count>;

/// The faults of a study.
struct Injection {
  static constexpr int format = 1;

  /// By program.
  std::vector<OperatorCounts> sites;
  /// By pair.
  std::vector<OperatorCounts> reached;
  std::vector<Mutant> mutants;
  uint64_t runs = 0;
};

/// Draws each operator's sites in an order that the seed gives, until enough are reached. A
/// program's inputs share that order.
Injection draw_mutants(const Study& study, const std::vector<std::vector<Site>>& sites,
                       const std::vector<Golden>& goldens);

struct MutantResult {
  FirstError error;
  FailureType failure{};
  uint64_t states = 0;
  int status = 0;
  /// Where its standard output first differs.
  std::string diff;
  /// Outside the tracer it ends in another way, as one that reads uninitialised memory may.
  bool differs_untraced = false;
};

/// The first lines that differ, each behind "-" or "+". Empty if there is none.
std::string short_diff(std::string_view golden, std::string_view mutant);

} // namespace bootfarm::mechanism
