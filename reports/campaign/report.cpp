#include "reports/campaign/report.hpp"

#include <fmt/format.h>

#include "models/text.hpp"
#include "reports/campaign/plots.hpp"
#include "reports/campaign/trouble.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {
namespace {

std::string headline(const CampaignView& view) {
  const Manifest& manifest = view.series.manifest();
  const Trials trials = view.series.evidence().counted.trials;
  std::map<std::string_view, size_t> classes;
  for (const Group& group : view.summary.failures)
    classes[group.kind] += group.runs.size();
  std::string despite;
  if (view.summary.decision == Decision::accept)
    for (const auto& [name, count] : classes)
      despite += fmt::format("{} {} × {}", despite.empty() ? ", with" : " and", count, name);
  if (const uint64_t later = view.series.everything().trials.failed - trials.failed;
      later > 0 && !despite.empty())
    despite += fmt::format(" ({} in later runs that do not count)", later);
  for (size_t bug = 0; bug < manifest.gate.known.size(); ++bug)
    if (const size_t count = view.series.known_runs()[bug].size(); count > 0)
      despite += fmt::format(", {} × known {}", count, manifest.gate.known[bug].ticket);
  return fmt::format("{}{}: {}/{} passed{}; {}", manifest.profile, marks(manifest), trials.passed,
                     trials.total(), despite, fmt::join(view.summary.reasons, "; "));
}

std::vector<Block> fault_notes(const Series& series) {
  std::vector<Block> notes;
  for (size_t i = 0; i < series.totals().faults.size(); ++i) {
    const FaultCounts& counts = series.totals().faults[i];
    notes.emplace_back(Note{fmt::format("fault {}: drawn in {}, fired in {}, caught in {}",
                                        series.manifest().faults[i], count_of(counts.drawn, "run"),
                                        counts.fired, counts.detected)});
    for (const auto& [reason, count] : counts.not_fired)
      notes.emplace_back(Note{fmt::format("{} × not fired: {}", count, reason)});
  }
  return notes;
}

Section pass_rate(const CampaignView& view) {
  const Series& series = view.series;
  const Gate& gate = series.manifest().gate;
  const uint64_t set_apart = series.evidence().counted.set_apart;
  Section section{"Pass rate"};
  if (series.evidence().counted.trials.total() > 0)
    section.blocks = {
        Note{fmt::format("{}{}: pass probability from {} to {}, each bound at {} ({})",
                         in_words(view.summary.lower_bound),
                         set_apart > 0 ? ", known bugs aside" : "",
                         format_probability(view.summary.lower_bound, gate.p_min),
                         format_probability(view.summary.upper_bound, gate.p_min),
                         format_percent(gate.confidence), name_of(series.evidence().method))},
        bound_plot(view), timeline_plot(series)};
  if (const Trials trials = series.evidence().counted.trials; set_apart > 0)
    section.blocks.insert(section.blocks.begin(),
                          Note{"with known bugs, it " +
                               in_words(lower_bound({trials.passed, trials.failed + set_apart},
                                                    gate.confidence, series.evidence().method))});
  std::ranges::move(fault_notes(series), std::back_inserter(section.blocks));
  return section;
}

Section checks(const CampaignView& view) {
  Grid grid{{"check", "passed", "failed"}};
  for (size_t check = 0; const Trials& trials : view.series.totals().checks)
    grid.rows.push_back({view.series.manifest().checks.at(check++), std::to_string(trials.passed),
                         std::to_string(trials.failed)});
  return grid.rows.empty() ? Section{} : Section{"Checks", {grid}};
}

Section boards(const CampaignView& view) {
  Grid grid{{"board", "runs", "failed", "errors", ""}, {}, "lrrrl"};
  for (const auto& [name, counts, is_set_aside, fails_more, others] : view.summary.boards)
    grid.rows.push_back({name, std::to_string(counts.trials.total()),
                         std::to_string(counts.trials.failed), std::to_string(counts.errors),
                         is_set_aside ? "set aside: its stand fails"
                         : fails_more ? "fails more than the others"
                                      : ""});
  return grid.rows.empty() ? Section{} : Section{"Boards", {grid}};
}

Section properties(const CampaignView& view) {
  const PropertyCounts& counts = view.series.totals().properties;
  Section section{"Properties"};
  Grid grid{{"property", "held", "violated", "left open", "never exercised", "unjudged"}};
  for (size_t property = 0; property < counts.runs.size(); ++property) {
    Cells& row = grid.rows.emplace_back(Cells{view.series.manifest().properties[property]});
    for (const uint64_t runs : counts.runs[property])
      row.push_back(std::to_string(runs));
  }
  if (!grid.rows.empty())
    section.blocks.emplace_back(std::move(grid));
  if (const auto& delay = view.summary.steering)
    section.blocks.emplace_back(
        Note{fmt::format("{} carried out, in a median of {} and at most {}",
                         count_of(counts.commands_done, "steering command"),
                         format_duration(from_seconds(delay->percentiles.front().estimate.value)),
                         format_duration(from_seconds(delay->max)))});
  if (counts.commands_failed > 0)
    section.blocks.emplace_back(
        Note{count_of(counts.commands_failed, "steering command") + " refused or not acknowledged",
             true});
  return section;
}

template <class Show>
Cells time_row(std::string title, const Distribution& times, Show show) {
  Cells row{std::move(title), show(Percentile{.estimate = times.mean})};
  for (const Percentile& percentile : times.percentiles)
    row.push_back(show(percentile));
  return row;
}

std::string estimated(const Percentile& figure) {
  return format_seconds(figure.estimate.value);
}

Section times(const CampaignView& view) {
  const Summary& summary = view.summary;
  if (!summary.time)
    return {};
  const Manifest& manifest = view.series.manifest();
  const std::string confidence = format_percent(manifest.gate.confidence);
  Grid grid{{manifest.clock == RunClock::host ? "seconds" : "guest seconds", "mean", "median",
             "p95", "p99"},
            {time_row("launch to ready", *summary.time, estimated),
             time_row("  " + confidence + " interval", *summary.time,
                      [](const Percentile& figure) {
                        return format_seconds(figure.estimate.low) + "–" +
                               format_seconds(figure.estimate.high);
                      }),
             time_row("  at most (" + confidence + ")", *summary.time,
                      [](const Percentile& figure) {
                        return figure.at_most ? format_seconds(*figure.at_most) : "";
                      }),
             time_row("from first marker", summary.observed.value(), estimated)}};
  for (size_t stage = 0; stage < summary.stages.size(); ++stage)
    if (const auto& lengths = summary.stages[stage])
      grid.rows.push_back(time_row("stage " + manifest.stages[stage], *lengths, estimated));
  return {"Times", {grid, histogram_plot(view), waterfall_plot(view)}};
}

Section measures(const CampaignView& view) {
  Grid grid{{"measure", "runs", "failed", "min", "mean", "median", "p95", "max", "unit"},
            {},
            "lrrrrrrrl"};
  std::vector<Block> plots;
  for (size_t place = 0; const MeasureTerms& measure : view.series.manifest().measures) {
    const auto& values = view.summary.measures.at(place);
    Cells& row = grid.rows.emplace_back(
        Cells{measure.name, std::to_string(values ? values->count : 0),
              std::to_string(view.series.totals().measures.at(place).trials.failed)});
    if (values) {
      for (const double value : {values->min, values->mean.value, values->median(),
                                 values->percentiles.at(1).estimate.value, values->max})
        row.push_back(format_number(value));
      plots.emplace_back(measure_plot(view.series, place));
    }
    row.resize(grid.header.size());
    row.back() = measure.unit;
    ++place;
  }
  plots.insert(plots.begin(), grid);
  return grid.rows.empty() ? Section{} : Section{"Measures", plots};
}

std::vector<Case> cases(const CampaignView& view) {
  const Manifest& manifest = view.series.manifest();
  const Totals& totals = view.series.totals();
  std::vector<Case> all;
  all.reserve(totals.checks.size());
  for (size_t i = 0; i < totals.checks.size(); ++i)
    all.push_back({"check", manifest.checks[i], totals.checks[i]});
  for (size_t i = 0; i < totals.measures.size(); ++i)
    all.push_back({"measure", manifest.measures[i].name, totals.measures[i].trials});
  for (size_t i = 0; i < manifest.properties.size(); ++i) {
    const uint64_t violated = totals.properties.of(i, PropertyResult::violated);
    const uint64_t exercised = view.series.everything().exercised.at(i);
    all.push_back({"property",
                   manifest.properties[i],
                   {exercised - std::min(exercised, violated), violated}});
  }
  return all;
}

Section hosts(const CampaignView& view) {
  if (view.summary.hosts.empty())
    return {};
  Grid grid{{"host", "passed", "mean s", "median", "p95", "p99"}};
  for (const auto& [name, trials, time] : view.summary.hosts) {
    Cells row = time ? time_row(name, *time, estimated) : Cells{name};
    row.insert(row.begin() + 1, fmt::format("{}/{}", trials.passed, trials.total()));
    row.resize(grid.header.size());
    grid.rows.push_back(std::move(row));
  }
  return {"Hosts", {grid}};
}

std::string identity(const CampaignView& view) {
  const Series& series = view.series;
  const Manifest& manifest = series.manifest();
  std::string text = fmt::format("fingerprint {}", clip(manifest.fingerprint, 12));
  const auto& parts = series.manifests();
  const Shard& shard = manifest.plan.shard;
  if (parts.size() == 1 && shard.count > 1)
    text += fmt::format(", shard {}/{}", shard.index, shard.count);
  if (parts.back().seed != manifest.seed)
    text += fmt::format(", {} campaigns merged", parts.size());
  else if (parts.size() > 1)
    text += fmt::format(", seed {}, {} of {} shards, {}", manifest.seed, parts.size(), shard.count,
                        format_duration(series.costs().elapsed));
  else if (!manifest.after_the_fact)
    text += fmt::format(", seed {}, {} at -j {}", manifest.seed,
                        format_duration(series.costs().elapsed), manifest.jobs);
  return text + (view.folder.empty() ? "" : ", in " + view.folder);
}

std::optional<std::string> next_step(const CampaignView& view) {
  const Series& series = view.series;
  if (view.summary.decision == Decision::reject || view.is_running)
    return std::nullopt;
  if (view.summary.is_failing && view.summary.decision == Decision::inconclusive)
    return "so far it falls short of the gate, which more runs will not mend; look into the "
           "trouble above";
  if (!series.merge().unfinished().empty() && !view.folder.empty() &&
      !series.manifest().after_the_fact)
    return "the campaign is not complete; continue it with: bootfarm resume " +
           shell_path(view.folder);
  if (series.manifests().size() < series.manifest().plan.shard.count)
    return "give `bootfarm report` the folders of all shards, for the whole campaign's decision";
  if (!view.summary.runs_to_accept)
    return std::nullopt;
  const uint64_t failed = series.evidence().seen.trials.failed;
  const std::string allowance =
      failed > 1 ? fmt::format("no more than these {} failures", failed)
                 : std::string(failed == 1 ? "no more than this failure" : "no failures");
  return fmt::format("a series of {} runs with {} would be accepted", *view.summary.runs_to_accept,
                     allowance);
}

Section circumstances(const CampaignView& view) {
  const Series& series = view.series;
  const Manifest& manifest = series.manifest();
  Section section{"Campaign"};
  const auto note = [&](std::string text, bool is_warning = false) {
    section.blocks.emplace_back(Note{std::move(text), is_warning});
  };
  for (const auto& warning : view.summary.warnings)
    note(warning, true);
  for (const auto& text : view.summary.notes)
    note(text);
  if (const uint64_t later = series.everything().finished() - series.evidence().counted.finished();
      later > 0)
    note(fmt::format("{} kept and not counted: {}", count_of(later, "later run"),
                     series.merge().unfinished().empty() ? "the gate had decided"
                                                         : "an earlier one may be unfinished"));
  if (manifest.clock != RunClock::host)
    note(fmt::format("on the guest clock, with {} in {}",
                     count_of(series.evidence().counted.distinct(), "distinct execution"),
                     count_of(series.evidence().counted.finished(), "run")));
  if (!manifest.kernel_version.empty())
    note(std::string(
        clip(manifest.kernel_version.substr(0, manifest.kernel_version.find(" (")), 80)));
  for (const auto& [key, value] : manifest.labels)
    note(fmt::format("{}={}", key, value));
  note(identity(view));
  if (auto step = next_step(view))
    note(std::move(*step));
  return section;
}

std::vector<Block> brief(const CampaignView& view) {
  const Manifest& manifest = view.series.manifest();
  std::vector<Block> lines = trouble_in_brief(view);
  std::ranges::move(fault_notes(view.series), std::back_inserter(lines));
  for (const auto& warning : view.summary.warnings)
    lines.emplace_back(Note{warning, true});
  Words figures;
  if (const auto& time = view.summary.time)
    figures.push_back(fmt::format(
        "ready in {} (median), {} (p95){}", format_duration(from_seconds(time->median())),
        format_duration(from_seconds(time->percentiles.at(1).estimate.value)),
        manifest.clock == RunClock::host ? "" : " of the guest's time"));
  for (size_t place = 0; const auto& values : view.summary.measures)
    if (const MeasureTerms& measure = manifest.measures.at(place++); values)
      figures.push_back(measure.name + " " + measure.show(values->median()));
  if (!figures.empty())
    lines.emplace_back(Note{fmt::format("{}", fmt::join(figures, "; "))});
  if (view.summary.decision == Decision::accept && view.series.evidence().counted.set_apart == 0)
    lines.emplace_back(
        Note{fmt::format("it {}, with {} confidence", in_words(view.summary.lower_bound),
                         format_percent(manifest.gate.confidence))});
  lines.emplace_back(Note{view.folder.empty()
                              ? "--full shows the rest"
                              : "the rest: bootfarm report " + shell_path(view.folder)});
  if (auto step = next_step(view))
    lines.emplace_back(Note{std::move(*step)});
  return lines;
}

} // namespace

Conclusion conclude(const CampaignView& view) {
  return {"gate",
          view.series.manifest(),
          view.summary.decision,
          label_of(view.summary.decision),
          headline(view),
          {pass_rate(view), failures(view), boards(view), checks(view), properties(view),
           other_trouble(view), times(view), measures(view), hosts(view), circumstances(view)},
          json_report(view),
          view.series.costs().elapsed,
          {},
          brief(view),
          cases(view)};
}

Conclusion conclude_missing(const Manifest& manifest) {
  const std::string reason =
      "it was planned beside the others, and its folder is missing; restore that, or run it anew";
  return {"gate",
          manifest,
          Decision::inconclusive,
          label_of(Decision::inconclusive),
          manifest.profile + ": " + reason,
          {},
          json_report_of_missing(manifest.profile, reason)};
}

} // namespace bootfarm
