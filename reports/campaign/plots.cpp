#include "reports/campaign/plots.hpp"

#include <cmath>

#include <fmt/core.h>
#include <span>

#include "reports/phrases.hpp"

namespace bootfarm {
namespace {

constexpr size_t curve_points = 150;

std::vector<size_t> bin_counts(const std::vector<double>& times, const Distribution& range,
                               size_t bins) {
  std::vector<size_t> counts(bins);
  const double width = std::max(range.max - range.min, 1e-9) / static_cast<double>(bins);
  for (const double time : times)
    ++counts[std::min(static_cast<size_t>((time - range.min) / width), bins - 1)];
  return counts;
}

double bin_edge(const Distribution& range, size_t bin, size_t bins) {
  return std::lerp(range.min, range.max, static_cast<double>(bin) / static_cast<double>(bins));
}

Grid histogram_sketch(const std::vector<double>& times, const Distribution& range) {
  constexpr size_t bins = 6;
  const auto counts = bin_counts(times, range, bins);
  Grid sketch{{"ready within", "", "runs"}, {}, "rl"};
  for (size_t bin = 0; bin < bins; ++bin)
    sketch.rows.push_back(
        {format_seconds(bin_edge(range, bin + 1, bins)) + "s",
         bar(static_cast<double>(counts[bin]) / static_cast<double>(std::ranges::max(counts))),
         std::to_string(counts[bin])});
  return sketch;
}

} // namespace

Plot bound_plot(const CampaignView& view) {
  const Gate& gate = view.series.manifest().gate;
  const uint64_t total = view.series.evidence().counted.trials.total();
  Plot::Layer curve{"anytime"};
  Trials trials;
  for (const Row& row : view.series.rows()) {
    if (!row.counted)
      continue;
    ++(row.verdict == Verdict::pass ? trials.passed : trials.failed);
    if (trials.total() % (total / curve_points + 1) == 0 || trials.total() == total)
      curve.line.push_back({static_cast<double>(trials.total()),
                            lower_bound(trials, gate.confidence, Method::anytime)});
  }
  // Near 1, where the gate is: the first runs would squeeze all that matters into a line.
  const double shortfall = 1 - std::min(view.summary.lower_bound, gate.p_min.value_or(1));
  const double floor = std::max(1 - 4 * shortfall, 0.0);
  const auto first_shown =
      std::ranges::find_if(curve.line, [&](Plot::Point point) { return point.y >= floor; });
  curve.line.erase(curve.line.begin(), first_shown);

  Plot plot{"Lower bound on the pass probability",
            {.label = "runs", .least = 0, .counts = true},
            {.least = floor, .most = 1},
            {curve}};
  plot.layers.push_back({.name = "result",
                         .ink = Plot::Ink::second,
                         .dots = {{static_cast<double>(total), view.summary.lower_bound}}});
  if (gate.p_min)
    plot.rules.push_back({fmt::format("gate {}", *gate.p_min), *gate.p_min});
  return plot;
}

Plot timeline_plot(const Series& series) {
  struct Stretch {
    std::vector<double> times;
    std::optional<double> failure;
  };
  // The campaigns of a merge, and saved logs, have no common clock.
  const bool by_run = series.manifests().size() > 1 || series.rows().back().launched == Duration{};
  const double span_s = to_seconds(series.rows().back().launched);
  const auto [unit_s, unit] = span_s > 7200  ? std::pair(3600, "hours")
                              : span_s > 180 ? std::pair(60, "minutes")
                                             : std::pair(1, "seconds");
  const auto place = [&, unit_s = unit_s](const Row& row) {
    return by_run ? static_cast<double>(row.run) : to_seconds(row.launched) / unit_s;
  };
  double last = 1e-9;
  for (const Row& row : series.rows())
    last = std::max(last, place(row));

  const size_t count = std::min(curve_points, series.rows().size());
  const double width = last / static_cast<double>(count);
  std::vector<Stretch> stretches(count);
  for (const Row& row : series.rows()) {
    Stretch& stretch = stretches[std::min(static_cast<size_t>(place(row) / width), count - 1)];
    if (row.verdict == Verdict::fail)
      stretch.failure = to_seconds(row.time);
    else if (row.is_timed_pass())
      stretch.times.push_back(to_seconds(row.time));
  }
  Plot::Layer passes{"median, range"};
  Plot::Layer failures{"failure", Plot::Ink::bad};
  for (double x = 0; auto& [times, failure] : stretches) {
    std::ranges::sort(times);
    if (!times.empty()) {
      passes.boxes.push_back({{x, times.front()}, {x + width, times.back()}, 0.25});
      passes.line.push_back({x + width / 2, quantile(times, 0.5)});
    }
    if (failure)
      failures.dots.push_back({x + width / 2, *failure});
    x += width;
  }
  Plot plot{"Times over the campaign",
            {.label = by_run ? "run" : fmt::format("{} since the start", unit),
             .least = 0,
             .counts = by_run},
            {.label = "seconds", .least = 0},
            {passes}};
  if (!failures.dots.empty())
    plot.layers.push_back(failures);
  return plot;
}

Plot histogram_plot(const CampaignView& view) {
  const Distribution& range = view.summary.time.value();
  const auto times = view.series.times_s();
  const size_t bins = std::clamp<size_t>(times.size() / 8, 6, 50);
  Plot plot{"Time from launch to ready",
            {.label = "seconds"},
            {.label = "runs", .least = 0, .counts = true},
            {{}}};
  for (size_t bin = 0; const size_t count : bin_counts(times, range, bins)) {
    if (count > 0)
      plot.layers[0].boxes.push_back({{bin_edge(range, bin, bins), 0},
                                      {bin_edge(range, bin + 1, bins), static_cast<double>(count)},
                                      0.7});
    ++bin;
  }
  for (const Percentile& percentile : range.percentiles)
    plot.rules.push_back(
        {fmt::format("p{} {}", percentile.percent, format_seconds(percentile.estimate.value)),
         percentile.estimate.value, true});
  if (times.size() >= 10 && range.max - range.min >= 0.006)
    plot.sketch = histogram_sketch(times, range);
  return plot;
}

Plot measure_plot(const Series& series, size_t measure) {
  const MeasureTerms& terms = series.manifest().measures.at(measure);
  const auto values = series.values_of({Figure::Kind::measure, terms.name});
  Plot::Layer layer{"median, range"};
  const size_t step = values.size() / curve_points + 1;
  for (size_t first = 0; first < values.size(); first += step) {
    const auto some = std::span(values).subspan(first, std::min(step, values.size() - first));
    std::vector sorted(some.begin(), some.end());
    std::ranges::sort(sorted);
    const auto from = static_cast<double>(first) + 0.5;
    const auto to = from + static_cast<double>(some.size());
    layer.boxes.push_back({{from, sorted.front()}, {to, sorted.back()}, 0.25});
    layer.line.push_back({(from + to) / 2, quantile(sorted, 0.5)});
  }
  return {terms.name,
          {.label = "runs with a value", .least = 0, .counts = true},
          {.label = terms.unit},
          {layer}};
}

Plot waterfall_plot(const CampaignView& view) {
  Plot plot{"Where the time goes",
            {.label = "mean seconds from launch", .least = 0},
            {.categories = view.series.manifest().stages},
            {{}}};
  double start = 0;
  for (double row = 0; const auto& lengths : view.summary.stages) {
    // Means, since only they add up to the whole.
    const double length = lengths ? lengths->mean.value : 0;
    if (lengths)
      plot.layers[0].boxes.push_back({{start, row + 0.15},
                                      {start + length, row + 0.85},
                                      0.55,
                                      format_duration(from_seconds(length))});
    start += length;
    ++row;
  }
  return plot;
}

} // namespace bootfarm
