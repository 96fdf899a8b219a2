#pragma once

#include "models/run/stream.hpp"
#include "models/statistics/random.hpp"

namespace bootfarm {

/// Garbles a console as a bad serial line does.
class Noise {
public:
  explicit Noise(uint64_t seed) : random_(seed) {}

  void set_rate(double rate) { rate_ = rate; }

  /// Before the first piece that it changes, it puts a notice.
  void apply(Stream& stream);

private:
  Random random_;
  double rate_ = 0;
  bool noticed_ = false;
};

} // namespace bootfarm
