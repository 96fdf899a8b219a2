#include "reports/powercut/report.hpp"

#include <fmt/format.h>

#include <set>

namespace bootfarm {
namespace {

// Writes are merged into this many columns, so that no plot grows with the recording.
constexpr double cut_columns = 240;

/// The rows of the plot: each partition or gap that was written, by its disk and its first sector.
class WrittenAreas {
public:
  explicit WrittenAreas(const Recording& recording) : recording_(&recording) {
    for (size_t i = recording.first; i < recording.writes.size(); ++i)
      areas_.insert(area_of(recording.writes[i]));
  }

  size_t row_of(const Recording::Write& write) const {
    return std::distance(areas_.begin(), areas_.find(area_of(write)));
  }

  Words names() const {
    Words all;
    for (const auto& [disk, sector] : areas_)
      all.push_back(recording_->disks[disk].name +
                    (sector > 0 ? fmt::format(" @ {}", format_size(sector * sector_bytes)) : ""));
    return all;
  }

private:
  std::pair<size_t, uint64_t> area_of(const Recording::Write& write) const {
    const auto& boundaries = recording_->disks[write.disk].boundaries;
    const auto next = std::ranges::upper_bound(boundaries, write.sector);
    return {write.disk, next == boundaries.begin() ? 0 : *std::prev(next)};
  }

  const Recording* recording_;
  std::set<std::pair<size_t, uint64_t>> areas_;
};

/// `place` gives where a moment lies, from 0 to `length`, by its time and the writes before it.
Plot write_plot(const CutStudy& study, std::string title, std::string label, double length,
                const std::function<double(Duration, uint64_t)>& place) {
  const Recording& recording = study.recording;
  const WrittenAreas areas(recording);
  Plot plot{std::move(title),
            {.label = std::move(label), .least = 0, .most = length},
            {.categories = areas.names()},
            {{"write"},
             {"flush", Plot::Ink::fourth},
             {"recovered", Plot::Ink::second},
             {"failed", Plot::Ink::bad}}};
  const size_t flush_row = plot.y.categories.size();
  if (!recording.writes.empty())
    plot.y.categories.emplace_back("flushes");
  const size_t cut_row = plot.y.categories.size();
  plot.y.categories.insert(plot.y.categories.end(), {"cuts that recovered", "cuts that failed"});

  std::set<std::tuple<size_t, size_t, int>> marks;
  const auto mark = [&](size_t layer, size_t row, double at) {
    marks.emplace(layer, row,
                  static_cast<int>(std::min(at / length * cut_columns, cut_columns - 1)));
  };
  for (size_t i = recording.first; i < recording.writes.size(); ++i)
    mark(0, areas.row_of(recording.writes[i]),
         place(recording.writes[i].at - recording.begin, i + 1));
  const auto place_of = [&](Duration at) {
    const auto next = std::ranges::lower_bound(recording.writes, at, {}, &Recording::Write::at);
    return place(at - study.plan.begin, next - recording.writes.begin());
  };
  for (const Recording::Flush& flush : recording.flushes)
    if (flush.at >= recording.begin)
      mark(1, flush_row, place_of(flush.at));
  for (const Row& row : study.series.rows()) {
    const Cut& cut = study.plan.choice.cuts.at(row.run - 1);
    const size_t has_failed = row.verdict == Verdict::fail ? 1 : 0;
    mark(2 + has_failed, cut_row + has_failed, place(cut.at, cut.state.writes));
  }
  for (const auto& [layer, row, column] : marks)
    plot.layers[layer].boxes.push_back(
        {{column * length / cut_columns, static_cast<double>(row) + 0.15},
         {(column + 1) * length / cut_columns, static_cast<double>(row) + 0.85}});
  std::erase_if(plot.layers, [](const Plot::Layer& layer) { return layer.boxes.empty(); });
  for (size_t promise = 0; promise < std::min<size_t>(study.plan.promised.size(), 10); ++promise)
    plot.rules.push_back(
        {fmt::format("durable {}", promise + 1), place_of(study.plan.promised[promise]), true});
  return plot;
}

} // namespace

std::vector<Plot> write_plots(const CutStudy& study) {
  const Recording& recording = study.recording;
  const Duration end =
      std::max(study.plan.end, recording.writes.empty() ? 0s : recording.writes.back().at);
  std::vector plots{write_plot(study, "Writes and cuts over time", "seconds",
                               std::max(to_seconds(end - study.plan.begin), 1e-6),
                               [](Duration at, uint64_t /*writes*/) { return to_seconds(at); })};
  // Most writes come in bursts, which only their order sets apart.
  if (const uint64_t writes = recording.writes.size() - recording.first; writes > 0) {
    plots.push_back(write_plot(study, "The same, write by write", "writes",
                               static_cast<double>(writes), [&](Duration /*at*/, uint64_t made) {
                                 return static_cast<double>(made - recording.first);
                               }));
    plots.back().x.counts = true;
  }
  return plots;
}

} // namespace bootfarm
