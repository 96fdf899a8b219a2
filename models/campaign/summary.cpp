#include "models/campaign/summary.hpp"

#include <fmt/format.h>

#include "models/statistics/independence.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

void describe_times(const Series& series, Summary& summary) {
  const double confidence = series.manifest().gate.confidence;
  std::vector<double> observed;
  for (const Row& row : series.rows())
    if (row.is_timed_pass())
      observed.push_back(to_seconds(row.observed));
  summary.observed = describe(std::move(observed), confidence);
  summary.time = describe(series.times_s(), confidence);
  for (size_t stage = 0; stage < series.manifest().stages.size(); ++stage)
    summary.stages.push_back(describe(series.times_s(stage), confidence));
  if (series.inexact_times() > 0)
    summary.notes.push_back(fmt::format(
        "the times leave out {}, in which the ready line has no timestamp or the farm was held up",
        count_of(series.inexact_times(), "passed run")));
  if (!summary.time)
    return;
  for (const Percentile& percentile : summary.time->percentiles)
    if (!percentile.at_most)
      summary.notes.push_back(
          fmt::format("with {}, p{} is only an estimate; an upper bound takes {}",
                      count_of(summary.time->count, "passed run"), percentile.percent,
                      count_to_bound(percentile.percent / 100.0, confidence)));
}

void warn_of_dependence(const Series& series, std::vector<std::string>& warnings) {
  std::vector<bool> failed;
  std::vector<uint64_t> suspects;
  for (const Row& row : series.rows()) {
    if (row.counted)
      failed.push_back(row.verdict == Verdict::fail);
    if (row.host_suspect)
      suspects.push_back(row.run);
  }
  if (failures_bunch(failed))
    warnings.emplace_back("failures bunch in time, and the bounds assume independent runs");
  if (const auto drift = find_drift(series.times_s()))
    warnings.push_back(fmt::format(
        "boot times drift, from a median of {} in the first third to {} in the last, and the "
        "bounds assume independent runs",
        format_duration(from_seconds(drift->early_median)),
        format_duration(from_seconds(drift->late_median))));
  if (!suspects.empty())
    warnings.push_back(
        fmt::format("the host was starved or suspended during {}, such as run {}; try a lower -j",
                    count_of(suspects.size(), "timeout"), suspects.front()));
}

std::vector<HostFigures> describe_hosts(const Series& series) {
  const auto& parts = series.manifests();
  if (parts.size() == 1)
    return {};
  std::map<std::string, std::pair<Trials, std::vector<double>>> by_name;
  for (const Manifest& part : parts)
    by_name[part.host.name];
  for (const Row& row : series.rows()) {
    auto& [trials, times] = by_name[parts[row.part].host.name];
    if (row.counted)
      ++(row.verdict == Verdict::pass ? trials.passed : trials.failed);
    if (row.is_timed_pass())
      times.push_back(to_seconds(row.time));
  }
  std::vector<HostFigures> hosts;
  hosts.reserve(by_name.size());
  for (auto& [name, runs] : by_name)
    hosts.push_back(
        {name, runs.first, describe(std::move(runs.second), series.manifest().gate.confidence)});
  return hosts;
}

void warn_of_boards(const Series& series, std::vector<std::string>& warnings) {
  for (const auto& [name, counts, is_set_aside, fails_more, others] :
       describe_boards(series.totals().boards, series.manifest().gate.confidence)) {
    if (fails_more)
      warnings.push_back(fmt::format(
          "board '{}' fails more than chance explains: {} of {} runs, against {} of {} on the "
          "others; check its image and its hardware",
          name, counts.trials.failed, counts.trials.total(), others.failed, others.total()));
    if (is_set_aside)
      warnings.push_back(fmt::format("board '{}' was set aside, since its stand kept failing: {}",
                                     name, counts.last_error));
  }
}

void warn_of_parts(const Series& series, std::vector<std::string>& warnings) {
  constexpr size_t most_named = 20;
  if (auto missing = series.merge().missing_shards(); !missing.empty()) {
    const size_t count = missing.size();
    missing.resize(std::min(count, most_named));
    warnings.push_back(fmt::format("{} missing: {}{}; give every shard's folder",
                                   count == 1 ? "a shard is" : fmt::format("{} shards are", count),
                                   fmt::join(missing, ", "), count > most_named ? ", …" : ""));
  }
  if (const Manifest& last = series.manifests().back();
      last.plan.shard.count > 1 && last.seed != series.manifest().seed)
    warnings.push_back(
        fmt::format("shards with the seeds {} and {} belong to different campaigns; give all "
                    "shards of one the same --seed",
                    series.manifest().seed, last.seed));
  const auto& unfinished = series.merge().unfinished();
  if (series.manifests().size() == 1)
    return;
  for (size_t i = 0; i < std::min(unfinished.size(), most_named); ++i) {
    const Manifest& part = series.manifests()[unfinished[i]];
    const auto [index, count] = part.plan.shard;
    warnings.push_back(
        fmt::format("{} on {} is not complete, so the runs of its last {} do not count; wait for "
                    "it or resume it",
                    count > 1 ? fmt::format("shard {}/{}", index, count)
                              : fmt::format("the campaign of seed {}", part.seed),
                    part.host.name, format_duration(part.longest_run)));
  }
}

std::vector<Group> new_failures(const Series& series) {
  std::set<uint64_t> set_apart;
  for (const Row& row : series.rows())
    if (row.set_apart)
      set_apart.insert(series.failures().all()[row.group].example);
  auto groups = series.failures().ranked();
  std::erase_if(groups, [&](const Group& group) { return set_apart.contains(group.example); });
  return groups;
}

bool is_failing(const Gate& gate, const Evidence& evidence) {
  const auto falls_short = [](Trials trials, double needed) {
    return static_cast<double>(trials.passed) < needed * static_cast<double>(trials.total());
  };
  bool failing = falls_short(evidence.at_worst(evidence.seen), gate.p_min.value_or(0));
  for (size_t i = 0; i < gate.time_limits.size(); ++i) {
    const auto& [within, over, unknown] = evidence.seen.timeliness.at(i);
    failing = failing || falls_short({within, over + unknown}, gate.time_limits[i].share());
  }
  return failing;
}

std::optional<uint64_t> runs_to_accept(const Series& series) {
  const Gate& gate = series.manifest().gate;
  const Evidence& evidence = series.evidence();
  const Method method =
      series.merge().has_fixed_length() ? Method::clopper_pearson : Method::anytime;
  const uint64_t failures = evidence.seen.trials.failed + evidence.doubts();
  const auto needed = runs_needed(gate, failures, method, evidence.seen.timeliness);
  if (needed <= evidence.counted.trials.total())
    return std::nullopt;
  // Known bugs will take their share of those runs too.
  const Counts& counted = evidence.counted;
  const uint64_t trials = std::max<uint64_t>(counted.trials.total(), 1);
  return needed.value() + (needed.value() * counted.set_apart + trials - 1) / trials;
}

} // namespace

std::optional<std::string> describe_crowding(const Manifest& manifest) {
  const uint64_t at_once =
      std::min<uint64_t>(manifest.jobs, manifest.plan.own_runs().value_or(manifest.jobs));
  // A command may do nothing but listen to a board.
  if (manifest.clock == RunClock::guest || manifest.after_the_fact ||
      !manifest.ingredients.contains("qemu") || at_once <= manifest.host.cores)
    return std::nullopt;
  return fmt::format(
      "{} jobs on {} stretch the host clock's times, and can cause timeouts; use -j {}, or "
      "target.clock = \"guest\"",
      at_once, count_of(manifest.host.cores, "core"), manifest.host.cores);
}

std::vector<std::string> doubts(const Series& series) {
  std::vector<std::string> warnings = series.damage();
  if (series.manifest().clock == RunClock::guest_polled)
    warnings.emplace_back(
        "this QEMU hides the symbols that the exact guest clock needs, so times are kernel stamps, "
        "and deadlines are polled");
  if (std::ranges::any_of(series.manifests(), [&](const Manifest& merged) {
        return merged.gate != series.manifest().gate;
      }))
    warnings.emplace_back("the merged campaigns differ in their gates, and the first's applies");
  for (const Manifest& part : series.manifests())
    if (const auto crowding = describe_crowding(part);
        crowding && std::ranges::count(warnings, *crowding) == 0)
      warnings.push_back(*crowding);
  const auto& exercised = series.evidence().seen.exercised;
  for (size_t property = 0; property < exercised.size(); ++property)
    if (const auto& why = series.idle_reasons().at(property);
        exercised[property] == 0 && !why.empty())
      warnings.push_back(fmt::format("property '{}' was never exercised: {}",
                                     series.manifest().properties[property], why));
  if (const uint64_t runs = series.totals().services_unchecked; runs > 0)
    warnings.push_back(fmt::format("in {}, {}", count_of(runs, "run"), Outcome::services_warning));
  warn_of_boards(series, warnings);
  warn_of_parts(series, warnings);
  warn_of_dependence(series, warnings);
  return warnings;
}

Summary summarise(const Series& series) {
  const Gate& gate = series.manifest().gate;
  const Evidence& evidence = series.evidence();
  Summary summary{
      .decision = decide(gate, evidence),
      .reasons = reasons(gate, evidence),
      .lower_bound = lower_bound(evidence.counted.trials, gate.confidence, evidence.method),
      .upper_bound = upper_bound(evidence.counted.trials, gate.confidence, evidence.method),
      .failures = new_failures(series),
      .warnings = doubts(series)};
  summary.is_failing = summary.decision == Decision::reject || is_failing(gate, evidence);
  if (summary.decision == Decision::inconclusive && !summary.is_failing &&
      !is_hopeless(gate, evidence) &&
      (evidence.counted.finished() == 0 || idle_properties(gate, evidence.seen.exercised).empty()))
    summary.runs_to_accept = runs_to_accept(series);
  if (const auto& stage = series.manifest().checkpoint; !stage.empty())
    summary.notes.push_back(
        fmt::format("the bound covers only the stages after '{}', and nothing before init starts: "
                    "runs go on from a checkpoint",
                    stage));
  if (evidence.launches_cut > 0 && !(series.manifest().plan.until_decided && evidence.complete))
    summary.notes.push_back(
        fmt::format("a stop, a hold-up or a fault of the host cut {} short; each is repeated until "
                    "it has lasted as long",
                    count_of(evidence.launches_cut, "run")));
  describe_times(series, summary);
  for (const MeasureTerms& measure : series.manifest().measures)
    summary.measures.push_back(
        describe(series.values_of({Figure::Kind::measure, measure.name}), gate.confidence));
  summary.steering = describe(series.steering_delays_s(), gate.confidence);
  summary.hosts = describe_hosts(series);
  summary.boards = describe_boards(series.totals().boards, gate.confidence);
  return summary;
}

} // namespace bootfarm
