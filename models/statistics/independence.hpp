#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace bootfarm {

/// Whether failures lie closer together than independent runs would put them. `failed` has one
/// entry a run, in launch order. A sound series is flagged at most twice in 1000.
bool failures_bunch(const std::vector<bool>& failed);

struct Drift {
  double early_median = 0;
  double late_median = 0;
};

/// The medians of the first and the last third, if they surely differ, and by over a tenth.
std::optional<Drift> find_drift(const std::vector<double>& in_launch_order);

} // namespace bootfarm
