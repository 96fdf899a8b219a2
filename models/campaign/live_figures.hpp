#pragma once

#include "models/campaign/tally.hpp"
#include "models/campaign/totals.hpp"

namespace bootfarm {

/// Times in buckets 4% wide, so that a percentile read from them is within a few percent.
struct Histogram {
  /// Upper bounds in seconds. The last count is of what lies beyond them.
  static const std::vector<double>& bounds();

  std::vector<uint64_t> counts = std::vector<uint64_t>(bounds().size() + 1);
  double sum = 0;

  void add(Duration time);
};

/// What a campaign shows while it runs. It does not grow with the number of runs.
struct LiveFigures {
  struct Place {
    FailureClass failure_class{};
    std::optional<size_t> stage;
    auto operator<=>(const Place&) const = default;
  };
  struct FailureCount {
    uint64_t count = 0;
    uint64_t latest_run = 0;
  };
  static constexpr size_t most_signatures = 20;

  explicit LiveFigures(const Manifest& manifest)
      : tally(manifest.gate, manifest.plan),
        stage_durations(manifest.stages.size()),
        totals(manifest) {}

  void add(const JournalEntry& entry);
  /// Without the tally, for a run that another has counted.
  void describe(const RunRecord& record);

  Tally tally;
  size_t active = 0;
  std::map<Place, uint64_t> failures;
  /// The first ones seen, so that a label once published never goes away.
  std::map<std::pair<FailureClass, std::string>, FailureCount> signatures;
  /// The times of the runs that passed.
  Histogram time;
  std::vector<Histogram> stage_durations;
  Totals totals;
};

} // namespace bootfarm
