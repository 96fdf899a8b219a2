#pragma once

#include "models/campaign/boards.hpp"
#include "models/campaign/series.hpp"
#include "models/statistics/distribution.hpp"

namespace bootfarm {

struct HostFigures {
  std::string name;
  Trials trials;
  std::optional<Distribution> time;
};

/// The figures of a series, which every report format shows.
struct Summary {
  Decision decision{};
  std::vector<std::string> reasons;
  double lower_bound = 0;
  double upper_bound = 1;

  /// The times of the counted runs that passed.
  std::optional<Distribution> time;
  std::optional<Distribution> observed;
  /// From the stage before.
  std::vector<std::optional<Distribution>> stages;
  std::vector<std::optional<Distribution>> measures;
  /// From a steering command's cause to its acknowledgement.
  std::optional<Distribution> steering;
  /// Empty unless several folders were merged.
  std::vector<HostFigures> hosts;

  std::vector<BoardFigures> boards;
  /// Without those of known bugs.
  std::vector<Group> failures;
  /// Reasons to doubt the figures.
  std::vector<std::string> warnings;
  /// What the series is too small for.
  std::vector<std::string> notes;
  /// If inconclusive: the length of a series that, with no more failures, would be accepted.
  std::optional<uint64_t> runs_to_accept;
  /// It has failed more often than its gate allows, so more runs would only confirm that.
  bool is_failing = false;
};

/// A warning, if a campaign has more QEMUs than cores and is timed by the host.
std::optional<std::string> describe_crowding(const Manifest& manifest);

/// Reasons to doubt a series's figures.
std::vector<std::string> doubts(const Series& series);

/// `series` must be closed.
Summary summarise(const Series& series);

} // namespace bootfarm
