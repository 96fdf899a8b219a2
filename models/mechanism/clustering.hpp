#pragma once

#include <cmath>

#include "models/mechanism/spectrum.hpp"

namespace bootfarm::mechanism {

using Matrix = std::vector<std::vector<double>>;
using Point = std::array<double, 2>;
/// A cluster's number for each pair.
using Labels = std::vector<size_t>;

/// Not a number where either spectrum is empty.
Matrix divergences(const std::vector<Spectrum>& spectra);

/// From 1 for equal spectra down to 0.
inline double similarity(double divergence) {
  return std::exp(-divergence);
}

struct Embedding {
  std::vector<Point> points;
  /// The share of the spread that two dimensions hold.
  double kept = 1;
};

/// Classical scaling. A divergence counts as a squared distance, which it is for close spectra.
Embedding embed(const Matrix& divergences);

struct Clustering {
  /// The largest cluster is 0. There may be fewer than were asked for.
  Labels labels;
  /// In its own cluster, from 0 to 1.
  std::vector<double> memberships;
  size_t count = 0;
};

/// Fuzzy compactness and separation, after Wu, Yu and Yang, with m = 2. With `beta` 0 it is fuzzy
/// c-means. It is the best of several starts.
Clustering cluster_points(const std::vector<Point>& points, size_t clusters, uint64_t seed,
                          double beta = 0.1);

/// How alike the members of the clusters are, by some measure.
struct Cohesion {
  /// The mean over two members of one cluster. Not a number if there are none.
  double mean = NAN;
  /// The same for random clusters, and the share of those that do at least as well.
  double random = NAN;
  double p = NAN;
};

/// `groups` has each pair's program. One program's inputs are alike for free, so they are never
/// compared, and random clusters keep them together as the real ones do.
Cohesion cohesion(const Matrix& likeness, const Labels& labels, const Labels& groups,
                  uint64_t seed);

} // namespace bootfarm::mechanism
