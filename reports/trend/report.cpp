#include "reports/trend/report.hpp"

#include "models/campaign/decision.hpp"
#include "models/limits.hpp"
#include "models/trend/ordering.hpp"
#include "reports/phrases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>

namespace bootfarm {
namespace {

std::string commit_of(const Build& build) {
  const auto& labels = build.manifest.labels;
  if (labels.contains("commit"))
    return labels.at("commit");
  const auto hash = std::ranges::find_if(labels, [](const auto& label) {
    return label.second.size() == 40 && is_commit_hash(label.second);
  });
  return hash == labels.end() ? "" : hash->second;
}

std::string title_of(const Course& course) {
  return std::array<std::string, 4>{"the pass rate", "the time to ready",
                                    "stage '" + course.terms.name + "'", course.terms.name}
      .at(static_cast<size_t>(course.figure.kind));
}

std::string show_level(const Course& course, double value) {
  if (course.figure.kind == Figure::Kind::pass_ratio)
    return fmt::format("{:.4g}%", 100 * value);
  return course.figure.is_time() ? format_seconds(value) + " s" : course.terms.show(value);
}

std::string describe_change(const Trend& trend, const Course& course,
                            const Course::Change& change) {
  const auto name = [&](size_t build) { return trend.builds.at(build).name; };
  const bool has_share = course.figure.kind != Figure::Kind::pass_ratio && change.before != 0;
  std::string text =
      fmt::format("{} {} from {} to {}{}", title_of(course), change.is_creep ? "crept" : "went",
                  show_level(course, change.before), show_level(course, change.after),
                  has_share ? fmt::format(" ({:+.1f}%)", 100 * (change.after - change.before) /
                                                             std::abs(change.before))
                            : "");
  if (change.is_creep)
    return text + fmt::format(" between {} and {}", name(change.from), name(change.until));
  text += " at " + name(change.at);
  if (change.surely_before != change.from || change.surely_after != change.at)
    text += fmt::format(", or near it: after {}, and by {}", name(change.surely_before),
                        name(change.surely_after));
  return text;
}

Section changes_section(const Trend& trend) {
  Section section{"Changes"};
  for (const Course& course : trend.courses)
    for (const Course::Change& change : course.changes) {
      const char* standing = change.stands        ? "worse"
                             : change.may_be_load ? "worse, on a busier host"
                             : !change.is_worse   ? "changed"
                             : *change.is_worse   ? "worse, and mended since"
                                                  : "better";
      section.blocks.emplace_back(
          Note{fmt::format("{}: {}", standing, describe_change(trend, course, change))});
    }
  for (const auto& [at, what, before, after] : trend.new_settings)
    section.blocks.emplace_back(
        Note{fmt::format("the {} changed from {} to {} at {}; times are not compared across that",
                         what, before, after, trend.builds[at].name)});
  return section;
}

Section signatures_section(const Trend& trend, size_t most) {
  Grid grid{{"failure", "first", "last", "builds", "runs"}, {}, "lll"};
  for (const auto& [kind, text, first, last, builds, count] : trend.signatures)
    if (grid.rows.size() < most)
      grid.rows.push_back({fmt::format("{}: {}", kind, text), trend.builds[first].name,
                           trend.builds[last].name, std::to_string(builds), std::to_string(count)});
  Section section{"Failures"};
  if (!grid.rows.empty())
    section.blocks.emplace_back(std::move(grid));
  if (trend.signatures.size() > most)
    section.blocks.emplace_back(
        Note{fmt::format("and {}, which --format json lists",
                         count_of(trend.signatures.size() - most, "older signature"))});
  return section;
}

Section builds_section(const Trend& trend) {
  Grid grid{{"build", "runs"}};
  Section section{"Builds"};
  for (const Course& course : trend.courses) {
    grid.header.push_back(course.terms.name);
    section.blocks.emplace_back(course_plot(trend, course));
  }
  for (const Build& build : trend.builds) {
    Cells& row = grid.rows.emplace_back(Cells{build.name, std::to_string(build.trials.total())});
    for (const Course& course : trend.courses)
      row.push_back(build.levels.contains(course.figure)
                        ? show_level(course, build.levels.at(course.figure).value)
                        : "");
  }
  section.blocks.emplace_back(std::move(grid));
  section.blocks.emplace_back(Note{fmt::format(
      "each value is a median; tolerated are {:.3g} points of the pass rate and {} of time; "
      "a history with no change raises an alarm at most {} of the time",
      100 * trend.criteria.pass_tolerance, format_percent(trend.criteria.time_tolerance),
      format_percent(1 - trend.criteria.confidence))});
  return section;
}

Section next_steps(const Trend& trend) {
  Section section{"Next"};
  for (const std::string& warning : trend.warnings)
    section.blocks.emplace_back(Note{warning, true});
  // One hunt between two builds finds the commit for all figures that changed there.
  std::set<size_t> hunted;
  for (const Course& course : trend.courses)
    for (const Course::Change& change : course.changes) {
      if (!change.stands || !hunted.insert(change.at).second)
        continue;
      if (const Words bisect = bisect_command_for(trend, course, change); !bisect.empty())
        section.blocks.emplace_back(
            Excerpt{"find the commit for " + title_of(course) + ":", shell_line(bisect)});
      else
        section.blocks.emplace_back(Excerpt{
            "see what differs for " + title_of(course) + ":",
            fmt::format("bootfarm compare {} {}", shell_path(trend.builds[change.from].folder),
                        shell_path(trend.builds[change.until].folder))});
    }
  return section;
}

Grid trend_rows(const Trend& trend) {
  Grid grid{{"profile", "folder", "build", "started", "figure", "kind", "unit", "runs", "value",
             "level", "change"},
            {},
            "lllllllrrrl"};
  for (const Course& course : trend.courses)
    for (const Course::Strand& strand : course.strands)
      for (size_t i = 0; const size_t place : strand.builds) {
        const Build& build = trend.builds[place];
        const Build::Level& level = build.levels.at(course.figure);
        const auto change = std::ranges::find(course.changes, place, &Course::Change::at);
        grid.rows.push_back({build.manifest.profile, build.folder, build.name,
                             build.manifest.started, course.terms.name,
                             std::string(name_of(course.figure.kind)), course.terms.unit,
                             std::to_string(level.runs), format_number(level.value),
                             format_number(strand.fitted.at(i++)),
                             change == course.changes.end() ? ""
                             : change->is_creep             ? "creep"
                                                            : "step"});
      }
  return grid;
}

Conclusion conclude_trend(const Trend& trend) {
  const Decision decision = trend.decision();
  Words reasons;
  Words worse;
  size_t changes = 0;
  for (const Course& course : trend.courses) {
    changes += course.changes.size();
    for (const Course::Change& change : course.changes)
      if (change.stands)
        reasons.push_back(describe_change(trend, course, change));
    if (std::ranges::any_of(course.changes, &Course::Change::stands))
      worse.push_back(title_of(course));
  }
  if (decision == Decision::accept)
    reasons = {changes == 0 ? "no figure has changed" : "nothing is worse in the newest"};
  else if (decision == Decision::inconclusive)
    reasons = trend.gaps;
  if (decision == Decision::inconclusive && trend.builds.size() > 1)
    reasons.emplace_back("more campaigns, or `bootfarm compare`, may tell");
  const Manifest& newest = trend.builds.back().manifest;
  Conclusion conclusion{
      "trend",
      newest,
      decision,
      std::array{"NO REGRESSION", "INCONCLUSIVE", "REGRESSION"}.at(static_cast<size_t>(decision)),
      fmt::format("{}: {}; {}", newest.profile, count_of(trend.builds.size(), "build"),
                  worse.empty() ? fmt::format("{}", fmt::join(reasons, "; "))
                                : fmt::format("the newest is worse in {}", fmt::join(worse, ", "))),
      {changes_section(trend), next_steps(trend), signatures_section(trend, limits::listed_runs),
       builds_section(trend)},
      trend_json(trend, reasons)};
  for (const Section& section :
       {conclusion.sections[0], signatures_section(trend, 5),
        Section{"", {Note{"--full lists every build, and --format html draws them"}}},
        conclusion.sections[1]})
    std::ranges::copy(section.blocks, std::back_inserter(conclusion.brief));
  conclusion.rows = trend_rows(trend);
  return conclusion;
}

} // namespace

Words bisect_command_for(const Trend& trend, const Course& course, const Course::Change& change) {
  const Build& bad = trend.builds.at(change.surely_after);
  const std::string good_commit = commit_of(trend.builds.at(change.surely_before));
  const std::string bad_commit = commit_of(bad);
  // A hunt looks for more failures or more time, and for any change of a measure.
  if (good_commit.empty() || bad_commit.empty() || good_commit == bad_commit ||
      change.is_worse == false)
    return {};
  Words words{"bootfarm", "bisect",  bad.manifest.source.path, "--good", good_commit,
              "--bad",    bad_commit};
  if (course.figure.kind == Figure::Kind::time)
    words.emplace_back("--slowdown");
  else if (course.figure.kind != Figure::Kind::pass_ratio)
    words.insert(words.end(),
                 {fmt::format("--{}", name_of(course.figure.kind)), course.figure.name});
  words.insert(words.end(), {"--build", "YOUR BUILD COMMAND"});
  return words;
}

Document trend_document(const std::vector<Trend>& trends) {
  Document document;
  std::ranges::transform(trends, std::back_inserter(document.conclusions), conclude_trend);
  return document;
}

} // namespace bootfarm
