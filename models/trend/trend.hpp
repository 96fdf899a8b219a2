#pragma once

#include "models/comparison/regression.hpp"
#include "models/text.hpp"
#include "models/trend/build.hpp"

namespace bootfarm {

/// How one figure went over a history. Builds are given by their places in it.
struct Course {
  struct Change {
    /// The last build before it, the first after its start, and the one at which it is complete.
    size_t from = 0;
    size_t at = 0;
    size_t until = 0;
    double before = 0;
    double after = 0;
    /// It came over several builds, and no single step passed the tolerance.
    bool is_creep = false;
    /// The noise leaves room for it to lie anywhere between these two builds.
    size_t surely_before = 0;
    size_t surely_after = 0;
    /// None for a measure without a `better`.
    std::optional<bool> is_worse;
    /// It is for the worse, and later builds have not made up for it.
    bool stands = false;
    /// It would stand, but for the boots having waited longer for a core.
    bool may_be_load = false;
  };
  /// The builds whose values compare with each other, and their levels with the noise taken out.
  struct Strand {
    std::vector<size_t> builds;
    std::vector<double> fitted;
  };

  Figure figure;
  /// For a time and the pass ratio too.
  MeasureTerms terms;
  /// No smaller change counts, whatever the share.
  double least_change = 0;
  std::vector<Strand> strands;
  std::vector<Change> changes;

  /// The change from `before` that is tolerated.
  double allowance(double before) const;
  /// Positive if `after` is worse, or for a measure without a `better` higher.
  double worsening(double before, double after) const {
    return terms.better == Better::higher ? before - after : after - before;
  }
};

/// The history of one product.
struct Trend {
  /// A build that was timed under other conditions than the one before.
  struct NewSetting {
    size_t at = 0;
    /// Such as "host" or "clock".
    std::string what;
    std::string before;
    std::string after;
  };
  struct Signature {
    std::string_view kind;
    std::string text;
    size_t first = 0;
    size_t last = 0;
    size_t builds = 0;
    uint64_t count = 0;
  };

  std::vector<Build> builds;
  Criteria criteria;
  std::vector<Course> courses;
  std::vector<NewSetting> new_settings;
  /// The latest first.
  std::vector<Signature> signatures;
  Gaps gaps;
  Words warnings;

  Decision decision() const;
};

/// All figures of all `histories` together raise a false alarm with a chance of 1 − confidence at
/// most.
std::vector<Trend> find_trends(std::vector<std::vector<Build>> histories, Tolerance given);

} // namespace bootfarm
