#pragma once

#include "models/bisect/options.hpp"
#include "models/bisect/search.hpp"
#include "models/campaign/series.hpp"

namespace bootfarm {

struct StepView {
  size_t number = 0;
  std::string folder;
  size_t revision = 0;
  /// A failure here is a sighting of what is hunted.
  Trials trials;
};

struct HuntView {
  const BisectOptions& options;
  std::string folder;
  BisectResult result;
  /// What counts as slow. In a hunt for a slowdown, none means that the ends are alike.
  std::optional<Duration> threshold;
  uint64_t boots = 0;
  size_t builds = 0;
  size_t steps = 0;
  std::vector<size_t> skipped;
  /// What keeps a result that has a culprit from standing.
  Gaps gaps;
  /// The hunted signatures, each with its count and the command that shows one.
  std::map<std::string, std::pair<uint64_t, std::string>> signatures;
};

/// A hash cut short, or a path.
std::string short_name(const BisectOptions& options, size_t revision);

/// A line each.
std::string text_report(const HuntView& hunt, const StepView& step);
std::string json_report(const HuntView& hunt, const StepView& step);

std::string text_report(const HuntView& hunt);
std::string json_report(const HuntView& hunt);

} // namespace bootfarm
