#pragma once

#include "models/powercut/cut_study.hpp"
#include "reports/document.hpp"

#include <functional>

namespace bootfarm {

struct CutView {
  const CutStudy& study;
  /// The folder of the campaign, or of its first shard.
  std::string folder;
  /// The command that prints a run's console.
  std::function<std::string(uint64_t run)> console_of;
};

Conclusion conclude(const CutView& view);

/// One line.
std::string json_report(const CutView& view);

/// The writes by time and place, with the flushes, the promises and the cuts that failed.
std::vector<Plot> write_plots(const CutStudy& study);

} // namespace bootfarm
