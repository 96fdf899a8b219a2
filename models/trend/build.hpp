#pragma once

#include "models/campaign/series.hpp"

namespace bootfarm {

/// What a trend keeps of one campaign.
struct Build {
  /// One figure over its runs.
  struct Level {
    /// The median, or the share of runs that passed.
    double value = 0;
    uint64_t runs = 0;
    /// The median's standard error, times the root of the runs.
    double spread = 0;
    /// The median of the times less their waits for a core, if those were measured.
    std::optional<double> without_wait;
  };
  struct Failure {
    std::string_view kind;
    std::string signature;
    uint64_t count = 0;
  };

  std::string folder;
  /// The label that it is ordered by, or else its folder.
  std::string name;
  /// Without the texts of its profile.
  Manifest manifest;
  /// A run that a known bug ended counts as failed.
  Trials trials;
  std::map<Figure, Level> levels;
  std::vector<Failure> failures;
  Gaps gaps;
};

/// `values` may be in any order, and must not be empty.
Build::Level level_of(std::vector<double> values);

Build describe_build(const Series& series, std::string folder);

} // namespace bootfarm
