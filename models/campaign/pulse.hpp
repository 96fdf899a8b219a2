#pragma once

#include <algorithm>

#include "models/time.hpp"

namespace bootfarm {

/// Says by when a campaign's journal will have its next entry. The time of a kill is then known to
/// within a boot or so, and a campaign whose runs follow each other needs no entry just for that.
class Pulse {
public:
  void note_pass(Duration lasted) { usual_ = lasted; }
  void note_launch(Duration now) { youngest_ = now; }

  /// Ever later while nothing happens, so that a long hang costs few entries.
  Duration promise(Duration now, size_t in_flight) {
    return due_ = now + std::max<Duration>({10ms, 2 * usual_ / in_flight, (now - youngest_) / 2});
  }

  Duration due() const { return due_; }

private:
  Duration usual_{};
  Duration youngest_{};
  Duration due_{};
};

} // namespace bootfarm
