#include <cmath>

#include <fmt/format.h>

#include "models/text.hpp"
#include "reports/campaign_report.hpp"

namespace bootfarm {
namespace {

constexpr size_t groups_shown = 10;
constexpr size_t excerpt_lines = 4;

/// So that such a series is never taken for a plain one.
std::string marks(const Manifest& manifest) {
  const std::string faulted =
      manifest.faults.empty()
          ? ""
          : fmt::format(" (FAULTS INJECTED: {})", fmt::join(manifest.faults, " "));
  return faulted + (manifest.after_the_fact ? " (judged after the fact)" : "");
}

std::string injections(const Series& series) {
  std::string text;
  for (size_t i = 0; i < series.fault_counts().size(); ++i) {
    const FaultCounts& counts = series.fault_counts()[i];
    text += fmt::format("  fault {}: drawn in {}, fired in {}, caught in {}\n",
                        series.manifest().faults[i], count_of(counts.drawn, "run"), counts.fired,
                        counts.detected);
    for (const auto& [reason, count] : counts.not_fired)
      text += fmt::format("    {} × not fired: {}\n", count, reason);
  }
  return text;
}

std::string headline(const CampaignView& view) {
  constexpr std::array labels{"ACCEPT", "INCONCLUSIVE", "REJECT"};
  const Manifest& manifest = view.series.manifest();
  const Trials trials = view.series.evidence().counted.trials;
  std::map<std::string_view, size_t> classes;
  for (const Group& group : view.summary.failures)
    classes[group.kind] += group.runs.size();
  std::string despite;
  if (view.summary.decision == Decision::accept)
    for (const auto& [name, count] : classes)
      despite += fmt::format("{} {} × {}", despite.empty() ? ", with" : " and", count, name);
  for (size_t bug = 0; bug < manifest.gate.known.size(); ++bug)
    if (const size_t count = view.series.known_runs()[bug].size(); count > 0)
      despite += fmt::format(", {} × known {}", count, manifest.gate.known[bug].ticket);
  return fmt::format("{}  {}{}: {}/{} passed{}; {}\n",
                     labels.at(static_cast<size_t>(view.summary.decision)), manifest.profile,
                     marks(manifest), trials.passed, trials.total(), despite,
                     fmt::join(view.summary.reasons, "; "));
}

std::string bounds(const CampaignView& view) {
  const Evidence& evidence = view.series.evidence();
  const Gate& gate = view.series.manifest().gate;
  if (evidence.counted.trials.total() == 0)
    return {};
  return fmt::format("  {}: pass probability from {} to {}, each bound at {} ({})\n",
                     in_words(view.summary.lower_bound),
                     format_probability(view.summary.lower_bound, gate.p_min),
                     format_probability(view.summary.upper_bound, gate.p_min),
                     format_percent(gate.confidence), name_of(evidence.method));
}

template <class Describe>
std::string list_groups(const CampaignView& view, const std::vector<Group>& groups,
                        Describe describe) {
  std::string text;
  for (size_t i = 0; i < std::min(groups.size(), groups_shown); ++i) {
    const Group& group = groups[i];
    text += fmt::format("  {} × {}: {}     {}\n", group.runs.size(), describe(group),
                        group.signature, view.console_of(group.example));
    // A kernel's report tells most at its start, and any other console at its end.
    const auto failure_class = from_name<FailureClass>(group.kind);
    const bool is_report = !failure_class || failure_class == FailureClass::panic ||
                           failure_class == FailureClass::forbidden_message;
    text += quote_lines(group.excerpt, excerpt_lines, is_report);
  }
  if (groups.size() > groups_shown)
    text += fmt::format("  and {}, which --format json lists\n",
                        count_of(groups.size() - groups_shown, "more signature"));
  return text;
}

std::string trouble(const CampaignView& view) {
  const Manifest& manifest = view.series.manifest();
  std::string text = list_groups(view, view.summary.failures, [&](const Group& group) {
    return fmt::format("{} {}", group.kind, after_stage(manifest.stages, group.stage));
  });
  for (size_t i = 0; i < manifest.gate.known.size(); ++i) {
    const KnownBug& bug = manifest.gate.known[i];
    const auto& runs = view.series.known_runs()[i];
    text += fmt::format("  {} × known bug {}, tolerated in {} of runs: {}{}\n", runs.size(),
                        bug.ticket, format_percent(bug.rate), bug.signature,
                        runs.empty() ? "" : "     " + view.console_of(runs.front()));
  }
  text += list_groups(view, view.series.findings().ranked(),
                      [](const Group& group) { return fmt::format("also seen, {}", group.kind); });
  return text + list_groups(view, view.series.errors().ranked(),
                            [](const Group& /*group*/) { return "error, no trial"; });
}

std::string seconds(double value) {
  return fmt::format("{:.{}f}", value, value < 100 ? 3 : 1);
}

template <class Cell>
std::string time_row(std::string_view title, const Distribution& times, Cell cell) {
  std::string row =
      fmt::format("  {:<22.22}{:>16}", title, cell(times.mean, std::optional<double>()));
  for (const Percentile& percentile : times.percentiles)
    row += fmt::format("{:>16}", cell(percentile.estimate, percentile.at_most));
  return row + "\n";
}

std::string times(const CampaignView& view) {
  const Summary& summary = view.summary;
  if (!summary.time)
    return {};
  using Bound = std::optional<double>;
  const auto value = [](const Estimate& estimate, Bound /*bound*/) {
    return seconds(estimate.value);
  };
  const std::string confidence = format_percent(view.series.manifest().gate.confidence);
  std::string text = fmt::format("\n  {:<22}{:>16}{:>16}{:>16}{:>16}\n", "seconds", "mean",
                                 "median", "p95", "p99");
  text += time_row("launch to ready", *summary.time, value);
  text += time_row("  " + confidence + " interval", *summary.time,
                   [](const Estimate& estimate, Bound /*bound*/) {
                     return seconds(estimate.low) + "–" + seconds(estimate.high);
                   });
  text += time_row(
      "  at most (" + confidence + ")", *summary.time,
      [](const Estimate& /*estimate*/, Bound bound) { return bound ? seconds(*bound) : "–"; });
  if (summary.observed)
    text += time_row("first marker to ready", *summary.observed, value);
  for (size_t stage = 0; stage < summary.stages.size(); ++stage)
    if (const auto& lengths = summary.stages[stage])
      text += time_row("stage " + view.series.manifest().stages[stage], *lengths, value);
  return text + "\n";
}

std::string circumstances(const CampaignView& view) {
  const Series& series = view.series;
  const Manifest& manifest = series.manifest();
  std::string text;
  for (const auto& warning : view.summary.warnings)
    text += fmt::format("  warning: {}\n", warning);
  for (const auto& note : view.summary.notes)
    text += fmt::format("  {}\n", note);
  if (const uint64_t later = series.everything().finished() - series.evidence().counted.finished();
      later > 0)
    text += fmt::format(
        "  {} kept and not counted: {}\n", count_of(later, "later run"),
        series.evidence().complete ? "the gate had decided" : "an earlier one is unfinished");
  if (!manifest.kernel_version.empty())
    text += fmt::format(
        "  {}\n", clip(manifest.kernel_version.substr(0, manifest.kernel_version.find(" (")), 80));
  for (const auto& [key, value] : manifest.labels)
    text += fmt::format("  {}={}\n", key, value);
  text += fmt::format("  fingerprint {}", clip(manifest.fingerprint, 12));
  if (series.manifests().size() > 1)
    text += fmt::format(", {} campaigns merged", series.manifests().size());
  else if (!manifest.after_the_fact)
    text += fmt::format(", seed {}, {} at -j {}", manifest.seed,
                        format_duration(series.costs().elapsed), manifest.jobs);
  return text + (view.folder.empty() ? "" : ", in " + view.folder) + "\n";
}

std::string next_step(const CampaignView& view) {
  const Series& series = view.series;
  if (!series.evidence().complete && !view.folder.empty() && !series.manifest().after_the_fact)
    return fmt::format("  the campaign is not complete; continue it with: bootfarm resume {}\n",
                       shell_quote(view.folder));
  if (!view.summary.runs_to_accept)
    return {};
  const uint64_t failures = series.evidence().seen.trials.failed;
  const std::string allowance =
      failures > 1 ? fmt::format("no more than these {} failures", failures)
                   : std::string(failures == 1 ? "no more than this failure" : "no failures");
  return fmt::format("  a series of {} runs with {} would be accepted\n",
                     *view.summary.runs_to_accept, allowance);
}

} // namespace

std::string in_words(double lower_bound) {
  if (lower_bound >= 0.8)
    return fmt::format("fails at most 1 boot in {:.0f}", std::floor(1 / (1 - lower_bound)));
  return fmt::format("fails at most {:.0f} boots in 100", std::ceil((1 - lower_bound) * 100));
}

std::string after_stage(const std::vector<std::string>& stages, std::optional<size_t> stage) {
  return stage ? fmt::format("after stage '{}'", stages.at(*stage)) : "before the first stage";
}

std::string quote_lines(std::string_view excerpt, size_t lines, bool from_start) {
  std::vector<std::string_view> all;
  while (!excerpt.empty()) {
    all.push_back(excerpt.substr(0, excerpt.find('\n')));
    excerpt.remove_prefix(std::min(all.back().size() + 1, excerpt.size()));
  }
  lines = std::min(lines, all.size());
  std::string text;
  for (size_t i = 0; i < lines; ++i)
    text += fmt::format("      | {}\n", clip(all[from_start ? i : all.size() - lines + i], 140));
  return text;
}

std::string text_report(const CampaignView& view) {
  return printable(headline(view) + bounds(view) + injections(view.series) + trouble(view) +
                   times(view) + circumstances(view) + next_step(view));
}

} // namespace bootfarm
