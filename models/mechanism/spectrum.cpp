#include "models/mechanism/spectrum.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace bootfarm::mechanism {

NGrams::NGrams(unsigned symbols, unsigned length)
    : symbols_(symbols), length_(length), counts_(std::llround(std::pow(symbols, length))) {}

NGrams& NGrams::operator+=(const NGrams& other) {
  std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus{});
  return *this;
}

Profiler& Profiler::operator+=(const Profiler& other) {
  states_ += other.states_;
  branches_ += other.branches_;
  leaf_calls += other.leaf_calls;
  leaf_states += other.leaf_states;
  return *this;
}

void Profiler::add(States states) {
  for (const State& state : states) {
    states_.add(state.kind);
    if (state.kind != trace_arets)
      branches_.add(state.kind);
    open_states_ = state.kind == trace_cls ? 1 : open_states_ + (open_states_ > 0 ? 1 : 0);
    if (state.kind == trace_arets && open_states_ > 0) {
      ++leaf_calls;
      leaf_states += std::exchange(open_states_, 0);
    }
  }
}

Spectrum shares_of(const std::vector<uint64_t>& counts) {
  Spectrum shares(counts.begin(), counts.end());
  const double total = std::max(1.0, std::accumulate(shares.begin(), shares.end(), 0.0));
  for (double& share : shares)
    share /= total;
  return shares;
}

std::string sequence_of(size_t bin, unsigned symbols, unsigned length) {
  std::string digits(length, '0');
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, bin /= symbols)
    *digit = static_cast<char>('0' + bin % symbols);
  return digits;
}

std::vector<size_t> fullest(const Spectrum& spectrum, size_t count) {
  std::vector<size_t> bins;
  for (size_t bin = 0; bin < spectrum.size(); ++bin)
    if (spectrum[bin] > 0)
      bins.push_back(bin);
  std::ranges::stable_sort(bins, std::greater{}, [&](size_t bin) { return spectrum[bin]; });
  bins.resize(std::min(count, bins.size()));
  return bins;
}

double divergence(const Spectrum& left, const Spectrum& right) {
  constexpr double spread = 0.001;
  const double floor = spread / static_cast<double>(left.size());
  double sum = 0;
  for (size_t bin = 0; bin < left.size(); ++bin) {
    if (left[bin] == right[bin])
      continue;
    const double p = (1 - spread) * left[bin] + floor;
    const double q = (1 - spread) * right[bin] + floor;
    sum += (p - q) * std::log(p / q);
  }
  return sum / 2;
}

} // namespace bootfarm::mechanism
