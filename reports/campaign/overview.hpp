#pragma once

#include "reports/campaign/report.hpp"

namespace bootfarm {

/// Several profiles in one table, with a row for each.
class Overview {
public:
  void add(const CampaignView& view);
  /// None unless there are several.
  std::optional<Grid> grid() const;

private:
  Grid grid_{
      {"profile", "decision", "passed", "at least", "mean s", "median", "p95", "p99"}, {}, "ll"};
  size_t first_measure_ = grid_.header.size();
};

} // namespace bootfarm
