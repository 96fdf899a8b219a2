#pragma once

#include "models/campaign/live_figures.hpp"

namespace bootfarm {

/// One line on how far some campaigns have come. With `columns` it has a bar and fits them.
/// `at_start` are the figures when this farm began, `running` ago.
std::string progress_line(const std::vector<Plan>& plans, const std::vector<LiveFigures>& at_start,
                          const std::vector<LiveFigures>& now, Duration running,
                          std::optional<size_t> columns);

} // namespace bootfarm
