#include "models/comparison/comparison.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "models/errors.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

std::vector<double> sorted_times(const Series& series, std::optional<size_t> stage = {}) {
  auto times = series.times_s(stage);
  std::ranges::sort(times);
  return times;
}

Sample sample_of(const Series& series) {
  const Evidence& evidence = series.evidence();
  const Counts& counted = evidence.counted;
  // A known bug that has grown frequent is a regression too.
  return {{counted.trials.passed, counted.trials.failed + counted.set_apart},
          evidence.method,
          sorted_times(series),
          evidence.seen.errors_after_output};
}

Criteria criteria_for(const Gate& base, const Gate& candidate, Tolerance given) {
  Criteria criteria{.confidence = candidate.confidence};
  for (const Tolerance& source : {base.tolerance, candidate.tolerance, given}) {
    criteria.pass_tolerance = source.pass_rate.value_or(criteria.pass_tolerance);
    criteria.time_tolerance = source.time.value_or(criteria.time_tolerance);
  }
  return criteria;
}

std::vector<Group> failures_only_in(const Series& series, const Series& other) {
  std::set<std::pair<std::string_view, std::string_view>> shared;
  for (const Group& group : other.failures().all())
    shared.emplace(group.kind, group.signature);
  auto groups = series.failures().ranked();
  std::erase_if(groups, [&](const Group& group) {
    return shared.contains({group.kind, group.signature});
  });
  return groups;
}

Ingredients described(const Manifest& manifest) {
  Ingredients parts = manifest.ingredients;
  parts.insert({{"kernel version", manifest.kernel_version},
                {"host", manifest.host.name},
                {"host CPU", manifest.host.cpu},
                {"-j", std::to_string(manifest.jobs)},
                {"bootfarm", manifest.version}});
  for (const auto& [key, value] : manifest.labels)
    parts["label " + key] = value;
  return parts;
}

void compare_stages(const Series& base, const Series& candidate, Comparison& comparison) {
  const auto& before = base.manifest().stages;
  const auto& after = candidate.manifest().stages;
  for (size_t stage = 0; stage < after.size() && !comparison.assessment.times.empty(); ++stage)
    if (const auto match = std::ranges::find(before, after[stage]); match != before.end())
      comparison.stages.push_back(
          {after[stage], time_changes(sorted_times(base, match - before.begin()),
                                      sorted_times(candidate, stage), comparison.criteria)});
  const auto place = comparison.regressed_time();
  if (!place || comparison.stages.empty())
    return;
  const auto most = std::ranges::max_element(
      comparison.stages, {}, [&](const auto& stage) { return stage.times[*place].worse_by.value; });
  // The growth may lie in a stage that only the candidate has.
  if (most->times[*place].worse_by.value * static_cast<double>(2 * after.size()) >
      comparison.assessment.times[*place].worse_by.value)
    comparison.grown_stage = most - comparison.stages.begin();
}

void compare_manifests(const Series& base, const Series& candidate, Comparison& comparison) {
  Ingredients before = described(base.manifest());
  Ingredients after = described(candidate.manifest());
  std::vector<std::string> conditions;
  for (const auto& what : differences(before, after)) {
    comparison.differences.push_back({what, before[what], after[what]});
    if (base.manifest().clock != RunClock::guest &&
        (what == "host" || what == "host CPU" || what == "-j"))
      conditions.push_back(what);
  }
  if (!conditions.empty())
    comparison.warnings.push_back(
        fmt::format("the campaigns differ in {}, which shifts times by itself; boot both profiles "
                    "in one interleaved campaign: bootfarm run BASE.toml CANDIDATE.toml",
                    fmt::join(conditions, " and ")));
  if (const uint64_t errors = comparison.candidate.doubtful; errors > 0)
    comparison.warnings.push_back(fmt::format(
        "the candidate had {} after its first output, which the bound on the drop counts as failed",
        count_of(errors, "error")));
  for (const auto& [series, name] : {std::pair{&base, "base"}, {&candidate, "candidate"}}) {
    if (!series->evidence().complete)
      comparison.warnings.push_back(fmt::format("the {} is not complete; resume it", name));
    for (const auto& warning : doubts(*series))
      comparison.warnings.push_back(fmt::format("in the {}, {}", name, warning));
  }
}

} // namespace

std::optional<size_t> Comparison::regressed_time() const {
  const auto found = std::ranges::find_if(assessment.times, &Change::regression);
  return found == assessment.times.end() ? std::nullopt
                                         : std::optional<size_t>(found - assessment.times.begin());
}

Comparison compare(const Series& base, const Series& candidate, Tolerance given) {
  if (base.manifest().clock != candidate.manifest().clock)
    throw InputError(
        fmt::format("the base is on the {} clock and the candidate on the {} clock, whose times do "
                    "not compare; "
                    "boot both with the same target.clock",
                    name_of(base.manifest().clock), name_of(candidate.manifest().clock)));
  Comparison comparison{
      .criteria = criteria_for(base.manifest().gate, candidate.manifest().gate, given),
      .base = sample_of(base),
      .candidate = sample_of(candidate),
      .new_failures = failures_only_in(candidate, base),
      .gone_failures = failures_only_in(base, candidate)};
  comparison.assessment = assess(comparison.base, comparison.candidate, comparison.criteria);
  compare_stages(base, candidate, comparison);
  compare_manifests(base, candidate, comparison);
  return comparison;
}

} // namespace bootfarm
