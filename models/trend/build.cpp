#include "models/trend/build.hpp"

#include "models/statistics/distribution.hpp"

#include <cmath>

namespace bootfarm {

Build::Level level_of(std::vector<double> values) {
  std::ranges::sort(values);
  // The ranks that lie two standard errors around the median's assume nothing of the shape.
  const double reach = std::min(1 / std::sqrt(static_cast<double>(values.size())), 0.5);
  return {quantile(values, 0.5), values.size(),
          (quantile(values, 0.5 + reach) - quantile(values, 0.5 - reach)) / (4 * reach)};
}

Build describe_build(const Series& series, std::string folder) {
  const Manifest& manifest = series.manifest();
  const Counts& counted = series.evidence().counted;
  Build build{folder,
              std::move(folder),
              manifest,
              {counted.trials.passed, counted.trials.failed + counted.set_apart}};
  build.manifest.source = {.path = manifest.source.path};
  build.gaps = gaps_in(manifest.gate, series.evidence());
  if (const uint64_t runs = build.trials.total(); runs > 0)
    build.levels[{Figure::Kind::pass_ratio}] = {
        static_cast<double>(build.trials.passed) / static_cast<double>(runs), runs};
  std::vector<Figure> figures{{Figure::Kind::time}};
  // A lone stage's time is the boot's.
  for (size_t stage = 0; manifest.stages.size() > 1 && stage < manifest.stages.size(); ++stage)
    figures.push_back({Figure::Kind::stage, manifest.stages[stage]});
  for (const MeasureTerms& measure : manifest.measures)
    figures.push_back({Figure::Kind::measure, measure.name});
  const bool has_waits = series.cpu_wait().has_value();
  for (const Figure& figure : figures)
    if (auto values = series.values_of(figure); !values.empty()) {
      Build::Level& level = build.levels[figure] = level_of(std::move(values));
      if (figure.is_time() && has_waits)
        level.without_wait = level_of(series.values_of(figure, LessWait::twice)).value;
    }
  for (const Group& group : series.failures().all())
    build.failures.push_back({group.kind, group.signature, group.runs.size()});
  return build;
}

} // namespace bootfarm
