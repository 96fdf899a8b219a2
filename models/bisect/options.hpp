#pragma once

#include <optional>
#include <string>
#include <vector>
#include "models/campaign/figure.hpp"
#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// A commit, or a prebuilt image.
struct Revision {
  /// A hash, or a path.
  std::string name;
  std::string title;
  /// By their places.
  std::vector<size_t> parents;
};

/// What a hunt set out to do. With its steps, it is all that a resume needs.
struct BisectOptions {
  static constexpr int format = 1;

  ProfileSource source;
  /// Both empty for prebuilt images.
  std::string repository;
  std::string build;
  /// Parents first, from the good end to the bad.
  std::vector<Revision> revisions;
  double confidence = 0.95;
  double rarest = 0.001;
  /// A part of the signature that is hunted, or its class. Empty for any failure.
  std::string signature;
  bool slowdown = false;
  /// What counts as slow. By default it is halfway between the two ends.
  std::optional<Duration> slower_than;
  std::optional<uint64_t> most_runs;
  uint64_t seed = 0;
  size_t jobs = 1;
  /// At most one of these. The slowdown is then in that stage, or is any change of that measure.
  std::string stage;
  std::string measure;

  Figure figure() const {
    return !measure.empty()
               ? Figure{Figure::Kind::measure, measure}
               : Figure{stage.empty() ? Figure::Kind::time : Figure::Kind::stage, stage};
  }

  /// A hash cut short, or a path.
  std::string short_name(size_t revision) const {
    return revisions.at(revision).name.substr(0, build.empty() ? SIZE_MAX : 12);
  }
};

} // namespace bootfarm
