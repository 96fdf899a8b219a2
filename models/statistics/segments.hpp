#pragma once

#include <cstddef>
#include <vector>

namespace bootfarm {

/// One build's figure.
struct Observation {
  double value = 0;
  /// What its own runs leave uncertain. The noise from build to build comes on top.
  double variance = 0;
};

/// A stretch of a history that is level, or else a straight line.
struct Segment {
  size_t begin = 0;
  size_t end = 0;
  bool is_sloped = false;
  /// The noise leaves room for `begin` to be any of these.
  size_t earliest_begin = 0;
  size_t latest_begin = 0;
};

struct Segmentation {
  std::vector<Segment> segments;
  /// For each observation, the inverse of its whole variance.
  std::vector<double> weights;

  /// The segments' levels and lines through `values`, which may be on another scale.
  std::vector<double> fit(const std::vector<double>& values) const;
};

/// Cuts a history where it steps, and lets a segment slope where it creeps. A level history gets
/// either with a chance of at most `alpha`. The noise between builds is learnt from the history,
/// in which `usual_noise`, a standard deviation, counts as much as two builds.
Segmentation find_segments(const std::vector<Observation>& history, double usual_noise,
                           double alpha);

} // namespace bootfarm
