#pragma once

#include "models/campaign/summary.hpp"
#include "models/comparison/regression.hpp"

namespace bootfarm {

/// Whether a candidate is worse than its base, and where.
struct Comparison {
  struct StageChange {
    std::string name;
    std::vector<Change> times;
  };

  /// Something that the two manifests say differently. An empty side does not have it.
  struct Difference {
    std::string what;
    std::string base;
    std::string candidate;
  };

  Criteria criteria;
  Sample base;
  Sample candidate;
  Assessment assessment;
  /// The host was busier for one of the two, and the decision would differ without that.
  bool depends_on_load = false;
  /// The stages that both have, by name.
  std::vector<StageChange> stages;
  /// The stage that grew most at a percentile that has regressed.
  std::optional<size_t> grown_stage;
  std::vector<Group> new_failures;
  std::vector<Group> gone_failures;
  /// Kernel warnings and the like that only the candidate has.
  std::vector<Group> new_findings;
  /// The known bugs of both gates, in the order of the assessment's.
  std::vector<KnownBug> known;
  /// What keeps an assessment that accepts from being the result.
  Gaps gaps;
  std::vector<Difference> differences;
  std::vector<std::string> warnings;

  Decision decision() const { return earned(assessment.decision, gaps); }
  /// The lowest percentile that is a regression, by its place among the times.
  std::optional<size_t> regressed_time() const;
};

/// A tolerance that is not `given` is the candidate's profile's, else the base's, else the default.
Criteria criteria_for(const Gate& base, const Gate& candidate, Tolerance given);

/// Throws InputError if the two do not measure the same thing.
Comparison compare(const Series& base, const Series& candidate, Tolerance given);

} // namespace bootfarm
