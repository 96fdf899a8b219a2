#pragma once

#include <cstdint>

namespace bootfarm {

/// SplitMix64. The standard distributions differ between libraries, and a seed has to give the
/// same runs and the same report everywhere.
class Random {
public:
  explicit Random(uint64_t seed) : state_(seed) {}

  /// Any step of the sequence can be had without those before it.
  void skip(uint64_t steps) { state_ += steps * increment; }

  uint64_t next() {
    uint64_t mixed = state_ += increment;
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31U);
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  uint64_t below(uint64_t bound) {
    return static_cast<uint64_t>(uniform() * static_cast<double>(bound));
  }

private:
  static constexpr uint64_t increment = 0x9e3779b97f4a7c15;
  uint64_t state_;
};

/// A run's own seed. It has 53 bits, which JSON readers and shells both keep.
inline uint64_t run_seed(uint64_t campaign_seed, uint64_t run) {
  Random random(Random(campaign_seed).next());
  random.skip(run);
  return random.next() >> 11U;
}

} // namespace bootfarm
