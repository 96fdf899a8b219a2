#pragma once

#include <vector>

#include "models/mechanism/states.hpp"

namespace bootfarm::mechanism {

/// Shares that add up to 1.
using Spectrum = std::vector<double>;

/// Counts each window of `length` symbols. A bin's number is its window, read in base `symbols`.
class NGrams {
public:
  NGrams(unsigned symbols, unsigned length);

  void add(unsigned symbol) {
    window_ = (window_ * symbols_ + symbol) % static_cast<unsigned>(counts_.size());
    if (++seen_ >= length_)
      ++counts_[window_];
  }

  /// No window spans two runs.
  NGrams& operator+=(const NGrams& other);

  const std::vector<uint64_t>& counts() const { return counts_; }

private:
  unsigned symbols_;
  unsigned length_;
  unsigned window_ = 0;
  uint64_t seen_ = 0;
  std::vector<uint64_t> counts_;
};

/// The baseline's alphabet: jump, conditional jump, call and return.
constexpr unsigned branch_kinds = 4;
constexpr unsigned branch_window = 7;

/// All that is counted of a golden run.
class Profiler {
public:
  explicit Profiler(unsigned length) : states_(state_names.size(), length) {}

  void add(States states);
  Profiler& operator+=(const Profiler& other);

  const std::vector<uint64_t>& state_counts() const { return states_.counts(); }
  const std::vector<uint64_t>& branch_counts() const { return branches_.counts(); }
  /// The number of calls that make no other, and of their states from CLS to ARETS.
  uint64_t leaf_calls = 0;
  uint64_t leaf_states = 0;

private:
  NGrams states_;
  NGrams branches_{branch_kinds, branch_window};
  /// The states of the latest call, while no other has returned since.
  uint64_t open_states_ = 0;
};

/// All zero if nothing was counted.
Spectrum shares_of(const std::vector<uint64_t>& counts);

/// A bin's window as digits, such as "123411".
std::string sequence_of(size_t bin, unsigned symbols, unsigned length);

/// The fullest bins that are not empty, fullest first.
std::vector<size_t> fullest(const Spectrum& spectrum, size_t count);

/// The mean of Kullback and Leibler's divergence both ways, in nats. A thousandth of each spectrum
/// is first spread evenly, so that no bin is empty.
double divergence(const Spectrum& left, const Spectrum& right);

} // namespace bootfarm::mechanism
