#include "reports/campaign/overview.hpp"

#include "reports/phrases.hpp"

#include <fmt/format.h>

namespace bootfarm {

void Overview::add(const CampaignView& view) {
  const Manifest& manifest = view.series.manifest();
  const Trials trials = view.series.evidence().counted.trials;
  Cells row{manifest.profile + marks(manifest), label_of(view.summary.decision),
            fmt::format("{}/{}", trials.passed, trials.total()),
            format_probability(view.summary.lower_bound, manifest.gate.p_min)};
  if (const auto& time = view.summary.time) {
    row.push_back(format_seconds(time->mean.value));
    for (const Percentile& percentile : time->percentiles)
      row.push_back(format_seconds(percentile.estimate.value));
  }
  Cells& header = grid_.header;
  for (size_t place = 0; const MeasureTerms& measure : manifest.measures) {
    const auto column =
        static_cast<size_t>(std::find(header.begin() + static_cast<ptrdiff_t>(first_measure_),
                                      header.end(), measure.name) -
                            header.begin());
    if (column == header.size())
      header.push_back(measure.name);
    row.resize(header.size());
    if (const auto& values = view.summary.measures.at(place++))
      row[column] = measure.show(values->median());
  }
  grid_.rows.push_back(std::move(row));
}

std::optional<Grid> Overview::grid() const {
  Grid grid = grid_;
  for (Cells& row : grid.rows)
    row.resize(grid.header.size());
  return grid.rows.size() > 1 ? std::optional(grid) : std::nullopt;
}

} // namespace bootfarm
