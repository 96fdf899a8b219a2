#pragma once

#include "models/bisect/findings.hpp"
#include "workflows/campaign/observer.hpp"

namespace bootfarm {

struct BisectObserver {
  Observer& farm;
  /// A step has been weighed.
  std::function<void(const BisectFindings&)> on_step;
};

/// Starts a hunt in a folder, or takes the same one up again there. A signal or the time limit ends
/// it with what it has.
BisectFindings start_bisect(const BisectOptions& options, const std::optional<std::string>& folder,
                            std::optional<size_t> jobs, const BisectObserver& observer);

/// `overrides` give its secrets again.
BisectFindings resume_bisect(const std::string& folder, const Words& overrides,
                             std::optional<size_t> jobs, const BisectObserver& observer);

} // namespace bootfarm
