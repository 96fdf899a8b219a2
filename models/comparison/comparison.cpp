#include "models/comparison/comparison.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "models/comparison/host_load.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

std::vector<double> sorted_times(const Series& series, size_t stage) {
  auto times = series.times_s(stage);
  std::ranges::sort(times);
  return times;
}

std::vector<KnownBug> known_to_either(const Gate& base, const Gate& candidate) {
  std::vector<KnownBug> known = candidate.known;
  for (const KnownBug& bug : base.known)
    if (std::ranges::count(known, bug.signature, &KnownBug::signature) == 0)
      known.push_back(bug);
  return known;
}

/// Also in a series whose gate does not know the bug.
Trials runs_with(const KnownBug& bug, const Series& series) {
  std::set<uint64_t> runs;
  const auto& own = series.manifest().gate.known;
  if (const auto listed = std::ranges::find(own, bug.signature, &KnownBug::signature);
      listed != own.end()) {
    const auto& hits = series.known_runs().at(listed - own.begin());
    runs.insert(hits.begin(), hits.end());
  } else {
    for (const Groups* groups : {&series.failures(), &series.findings()})
      for (const Group& group : groups->all())
        if (group.signature.find(bug.signature) != std::string::npos)
          runs.insert(group.runs.begin(), group.runs.end());
  }
  const uint64_t total = series.everything().finished();
  const uint64_t hits = std::min<uint64_t>(runs.size(), total);
  return {total - hits, hits};
}

std::vector<double> sorted_times(const Series& series, LessWait less) {
  auto times_s = series.values_of({Figure::Kind::time}, less);
  std::ranges::sort(times_s);
  return times_s;
}

Sample sample_of(const Series& series, const std::vector<KnownBug>& known) {
  const Evidence& evidence = series.evidence();
  const Counts& counted = evidence.counted;
  const auto failures = [](const Counts& runs) { return runs.trials.failed + runs.set_apart; };
  // A run that a known bug ended has not passed, so it counts as failed.
  Sample sample{.trials = {counted.trials.passed, failures(counted)},
                .method = evidence.method,
                .doubtful = evidence.doubts() + failures(evidence.seen) - failures(counted)};
  sample.times_s = sorted_times(series, LessWait::no);
  sample.cpu_wait = series.cpu_wait();
  for (const KnownBug& bug : known)
    sample.known.push_back(runs_with(bug, series));
  return sample;
}

Sample without_waits(Sample sample, const Series& series) {
  sample.times_s = sorted_times(series, LessWait::twice);
  return sample;
}

void refuse_unlike(const Manifest& base, const Manifest& candidate) {
  const auto refuse = [](std::string_view one, std::string_view other, std::string_view remedy) {
    if (one != other)
      throw InputError(fmt::format("the base {} and the candidate {}, so they do not compare; {}",
                                   one, other, remedy));
  };
  const auto clock = [](const Manifest& side) {
    return fmt::format("is on the {} clock", name_of(side.clock));
  };
  const auto start = [](const Manifest& side) {
    return side.checkpoint.empty()
               ? "boots cold"
               : fmt::format("starts from a checkpoint at '{}'", side.checkpoint);
  };
  const auto source = [](const Manifest& side) {
    return side.is_from_logs() ? "is timed by saved logs" : "is timed from its launches";
  };
  refuse(clock(base), clock(candidate), "boot both with the same target.clock");
  refuse(start(base), start(candidate), "boot both with the same target.checkpoint");
  refuse(source(base), source(candidate), "boot both, or judge the logs of both");
  // The last stage may have been renamed, but not moved.
  if (std::ranges::count(base.stages, candidate.stages.back()) > 0)
    refuse(fmt::format("is ready at '{}'", base.stages.back()),
           fmt::format("is ready at '{}'", candidate.stages.back()),
           "give both the same last stage");
}

Gaps gaps_between(const Series& base, const Series& candidate, const Criteria& criteria) {
  Gaps gaps;
  for (const auto& [series, name] : {std::pair{&base, "base"}, {&candidate, "candidate"}})
    for (const std::string& gap : gaps_in(series->manifest().gate, series->evidence()))
      gaps.push_back(fmt::format("in the {}, {}", name, gap));
  if (const uint64_t untimed = candidate.inexact_times();
      static_cast<double>(untimed) >
      criteria.pass_tolerance * static_cast<double>(candidate.everything().trials.passed))
    gaps.push_back(
        fmt::format("the candidate has {} without a time", count_of(untimed, "passed run")));
  const auto& own = candidate.manifest().faults;
  if (std::ranges::any_of(base.manifest().faults,
                          [&](const auto& fault) { return std::ranges::count(own, fault) == 0; }))
    gaps.emplace_back("only the base had a fault injected, which flatters the candidate");
  return gaps;
}

std::vector<Group> only_in(const Groups& own, const Series& other) {
  std::set<std::pair<std::string_view, std::string_view>> shared;
  for (const Groups* groups : {&other.failures(), &other.findings()})
    for (const Group& group : groups->all())
      shared.emplace(group.kind, group.signature);
  auto groups = own.ranked();
  std::erase_if(groups,
                [&](const Group& group) { return shared.contains({group.kind, group.signature}); });
  return groups;
}

FingerprintParts described(const Manifest& manifest) {
  FingerprintParts parts = manifest.ingredients;
  parts.insert({{"kernel version", manifest.kernel_version},
                {"host", manifest.host.name},
                {"host CPU", manifest.host.cpu},
                {"-j", std::to_string(manifest.jobs)},
                {"bootfarm", manifest.version}});
  for (const auto& [key, value] : manifest.labels)
    parts["label " + key] = value;
  return parts;
}

/// A measure is judged by the candidate's terms.
void gather_measures(const Series& base, const Series& candidate, Comparison& comparison) {
  for (const MeasureTerms& terms : candidate.manifest().measures) {
    const Figure figure{Figure::Kind::measure, terms.name};
    const auto place = figure.place_in(base.manifest());
    if (!place)
      continue;
    auto before = base.values_of(figure);
    auto after = candidate.values_of(figure);
    const std::string& unit = base.manifest().measures[*place].unit;
    if (unit != terms.unit || before.empty() || after.empty()) {
      comparison.warnings.push_back(
          unit != terms.unit
              ? fmt::format("measure '{}' is in '{}' in the base and in '{}' in the candidate",
                            terms.name, unit, terms.unit)
              : fmt::format("the {} has no value of measure '{}'",
                            before.empty() ? "base" : "candidate", terms.name));
      if (terms.better && !before.empty())
        comparison.gaps.push_back(comparison.warnings.back());
      continue;
    }
    std::ranges::sort(before);
    std::ranges::sort(after);
    comparison.criteria.measures.push_back(terms);
    comparison.base.measures.push_back(std::move(before));
    comparison.candidate.measures.push_back(std::move(after));
  }
  for (const MeasureTerms& terms : base.manifest().measures)
    if (!Figure{Figure::Kind::measure, terms.name}.place_in(candidate.manifest()))
      comparison.warnings.push_back(fmt::format("only the base has the measure '{}'", terms.name));
}

void compare_stages(const Series& base, const Series& candidate, Comparison& comparison) {
  const auto& before = base.manifest().stages;
  const auto& after = candidate.manifest().stages;
  for (size_t stage = 0; stage < after.size() && !comparison.assessment.times.empty(); ++stage)
    if (const auto match = std::ranges::find(before, after[stage]); match != before.end())
      comparison.stages.push_back(
          {after[stage], time_changes(sorted_times(base, match - before.begin()),
                                      sorted_times(candidate, stage), comparison.criteria)});
  std::erase_if(comparison.stages, [](const auto& stage) { return stage.times.empty(); });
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
  FingerprintParts before = described(base.manifest());
  FingerprintParts after = described(candidate.manifest());
  std::vector<std::string> conditions;
  for (const auto& what : differences(before, after)) {
    // A command's words may hold a password, and so may the stages of format 1.
    const bool is_private =
        what == "command" || (what == "stages" && std::min(base.manifest().format_read,
                                                           candidate.manifest().format_read) == 1);
    comparison.differences.push_back({what, is_private ? "(not shown)" : before[what],
                                      is_private ? "(not shown)" : after[what]});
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
    comparison.warnings.push_back(
        fmt::format("the candidate had {}, or runs that do not count, which the bound on the drop "
                    "takes as failed",
                    count_of(errors, "error")));
  for (const auto& [series, name] : {std::pair{&base, "base"}, {&candidate, "candidate"}}) {
    if (!series->evidence().complete)
      comparison.warnings.push_back(fmt::format("the {} is not complete; resume it", name));
    for (const auto& warning : doubts(*series))
      comparison.warnings.push_back(fmt::format("in the {}, {}", name, warning));
  }
}

} // namespace

Criteria criteria_for(const Gate& base, const Gate& candidate, Tolerance given) {
  Criteria criteria{.confidence = candidate.confidence};
  for (const Tolerance& source : {base.tolerance, candidate.tolerance, given}) {
    criteria.pass_tolerance = source.pass_rate.value_or(criteria.pass_tolerance);
    criteria.time_tolerance = source.time.value_or(criteria.time_tolerance);
  }
  return criteria;
}

std::optional<size_t> Comparison::regressed_time() const {
  const auto found = std::ranges::find_if(assessment.times, &Change::regression);
  return found == assessment.times.end() ? std::nullopt
                                         : std::optional<size_t>(found - assessment.times.begin());
}

Comparison compare(const Series& base, const Series& candidate, Tolerance given) {
  refuse_unlike(base.manifest(), candidate.manifest());
  const auto known = known_to_either(base.manifest().gate, candidate.manifest().gate);
  const Criteria criteria = criteria_for(base.manifest().gate, candidate.manifest().gate, given);
  Comparison comparison{.criteria = criteria,
                        .base = sample_of(base, known),
                        .candidate = sample_of(candidate, known),
                        .new_failures = only_in(candidate.failures(), base),
                        .gone_failures = only_in(base.failures(), candidate),
                        .new_findings = only_in(candidate.findings(), base),
                        .known = known,
                        .gaps = gaps_between(base, candidate, criteria)};
  gather_measures(base, candidate, comparison);
  comparison.assessment = assess(comparison.base, comparison.candidate, comparison.criteria);
  if (is_load_unequal(comparison.base.cpu_wait, comparison.candidate.cpu_wait))
    comparison.depends_on_load =
        allow_for_load(comparison.assessment,
                       assess(without_waits(comparison.base, base),
                              without_waits(comparison.candidate, candidate), comparison.criteria));
  compare_stages(base, candidate, comparison);
  compare_manifests(base, candidate, comparison);
  return comparison;
}

} // namespace bootfarm
