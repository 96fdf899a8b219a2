#pragma once

#include <prometheus/metric_family.h>

#include "models/campaign/live_figures.hpp"
#include "models/campaign/merge.hpp"

namespace bootfarm {

/// What a farm publishes, at one moment.
struct FarmSnapshot {
  struct Campaign {
    std::string folder;
    Manifest manifest;
    LiveFigures figures;
    /// For several folders, in place of the tally of `figures`.
    std::optional<Merge> merge;
  };

  std::vector<Campaign> campaigns;
  bool running = true;
  Duration cpu{};
  uint64_t resident_bytes = 0;
  uint64_t descriptors = 0;
};

/// The whole catalogue. Every series that can be foreseen starts at zero, so that its first step
/// shows in a rate.
std::vector<prometheus::MetricFamily> collect_metrics(const FarmSnapshot& snapshot);

/// In Prometheus's text format.
std::string metrics_text(const FarmSnapshot& snapshot);

} // namespace bootfarm
