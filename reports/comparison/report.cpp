#include "reports/comparison/report.hpp"

#include <cmath>

#include <fmt/format.h>

#include "models/text.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {
namespace {

std::string figure_name(const Change& change) {
  return change.percent == 50 ? "median" : fmt::format("p{}", change.percent);
}

std::string points(double share) {
  return fmt::format("{:.3g} points", share * 100);
}

std::string growth(double amount, const Change& change) {
  return change.base == 0 ? fmt::format("{:+g}", amount)
                          : fmt::format("{:+.1f}%", 100 * amount / std::abs(change.base) + 0.0);
}

std::string format_p(double p) {
  return p < 1e-4 ? "<0.0001" : fmt::format("{:.4f}", p);
}

std::string standing(const Change& change) {
  if (change.regression)
    return "REGRESSION";
  if (!change.bounded)
    return "too few runs";
  return change.is_surely_tolerated() ? "tolerated" : "undecided";
}

/// The shares that a comparison tests, each with its name.
std::vector<std::pair<std::string, ShareChange>> shares_of(const Comparison& comparison) {
  const Assessment& found = comparison.assessment;
  std::vector<std::pair<std::string, ShareChange>> shares;
  if (found.slow_tail && found.slow_tail->candidate.failed > 0)
    shares.emplace_back("boots over " + format_duration(from_seconds(found.slow_s)),
                        *found.slow_tail);
  for (size_t bug = 0; bug < found.known.size(); ++bug)
    shares.emplace_back("known bug " + comparison.known[bug].ticket, found.known[bug]);
  return shares;
}

std::string out_of(Trials runs) {
  return fmt::format("{}/{}", runs.failed, runs.total());
}

Plot cumulative_plot(const Comparison& comparison) {
  Plot plot{"Share of passed runs that are ready",
            {.label = "seconds from launch"},
            {.least = 0, .most = 1},
            {{"candidate", Plot::Ink::bad}, {"base"}}};
  for (size_t side = 0; const Sample* sample : {&comparison.candidate, &comparison.base}) {
    for (int step = 0; step <= 200; ++step)
      plot.layers[side].line.push_back({quantile(sample->times_s, step / 200.0), step / 200.0});
    ++side;
  }
  return plot;
}

Plot stages_plot(const Comparison& comparison) {
  const size_t place = comparison.regressed_time().value_or(0);
  Plot plot{fmt::format("Each stage's {}", figure_name(comparison.assessment.times[place])),
            {.label = "seconds", .least = 0},
            {},
            {{"candidate", Plot::Ink::bad}, {"base"}}};
  for (double row = 0; const auto& [name, times] : comparison.stages) {
    plot.y.categories.push_back(name);
    plot.layers[1].boxes.push_back({{0, row + 0.1}, {times[place].base, row + 0.5}, 0.8});
    plot.layers[0].boxes.push_back({{0, row + 0.5}, {times[place].candidate, row + 0.9}, 0.8});
    ++row;
  }
  return plot;
}

Section tests(const Comparison& comparison) {
  const Assessment& found = comparison.assessment;
  if (!found.pass_rate)
    return {};
  const Change& rate = *found.pass_rate;
  const auto passed = [](const Sample& sample) {
    return fmt::format("{}/{}", sample.trials.passed, sample.trials.total());
  };
  Grid grid{
      {"", "base", "candidate", "change", "bounds", "p", ""},
      {{"passed", passed(comparison.base), passed(comparison.candidate),
        fmt::format("{:+.2f} pt", 100 * (rate.candidate - rate.base)),
        fmt::format("{:+.2f} to {:+.2f}", -100 * rate.worse_by.high, -100 * rate.worse_by.low),
        format_p(rate.adjusted_p), standing(rate)}},
      "lrrrrrl"};
  for (const Change& time : found.times)
    grid.rows.push_back(
        {figure_name(time), format_seconds(time.base) + "s", format_seconds(time.candidate) + "s",
         growth(time.worse_by.value, time),
         time.bounded ? growth(time.worse_by.low, time) + " to " + growth(time.worse_by.high, time)
                      : "",
         format_p(time.adjusted_p), standing(time)});
  for (size_t place = 0; const Change& change : found.measures) {
    const MeasureTerms& terms = comparison.criteria.measures.at(place++);
    const auto [low, high] = terms.better == Better::higher
                                 ? std::pair(-change.worse_by.high, -change.worse_by.low)
                                 : std::pair(change.worse_by.low, change.worse_by.high);
    grid.rows.push_back({terms.name, terms.show(change.base), terms.show(change.candidate),
                         growth(change.candidate - change.base, change),
                         change.bounded ? growth(low, change) + " to " + growth(high, change) : "",
                         terms.better ? format_p(change.adjusted_p) : "",
                         terms.better ? standing(change) : "not judged"});
  }
  for (const auto& [name, share] : shares_of(comparison))
    grid.rows.push_back(
        {name, out_of(share.base), out_of(share.candidate), "", "", format_p(share.adjusted_p),
         share.regression ? "REGRESSION" : (share.is_suspect ? "undecided" : "tolerated")});

  const Criteria& criteria = comparison.criteria;
  Section section{
      "Tests",
      {grid, Note{fmt::format("each bound is one-sided at {}, and each p is adjusted for all the "
                              "tests; the tolerance is {} of pass rate and {} of time",
                              format_percent(criteria.confidence), points(criteria.pass_tolerance),
                              format_percent(criteria.time_tolerance))}}};
  if (found.times.empty())
    return section;
  section.blocks.emplace_back(Note{
      fmt::format("a candidate's boot is slower than a base's in {:.0f}% of pairs (Mann-Whitney)",
                  100 * found.ranks.superiority)});
  for (const Change& time : found.times)
    if (!time.bounded)
      section.blocks.emplace_back(Note{
          fmt::format("{} cannot be bounded: that takes {} passed runs of each", figure_name(time),
                      count_to_bound(time.percent / 100.0, criteria.confidence))});
  section.blocks.emplace_back(cumulative_plot(comparison));
  if (!comparison.stages.empty())
    section.blocks.emplace_back(stages_plot(comparison));
  return section;
}

Section stages(const Comparison& comparison) {
  if (comparison.stages.empty())
    return {};
  Grid grid{{"growth in ms", "median", "p95", "p99"}};
  for (const auto& [name, times] : comparison.stages) {
    Cells row{"stage " + name};
    for (const Change& time : times) {
      const auto ms = [](double seconds) { return std::lround(1000 * seconds); };
      const auto [value, low, high] = time.worse_by;
      row.push_back(fmt::format("{:+}", ms(value)) +
                    (time.bounded ? fmt::format(" ({:+} to {:+})", ms(low), ms(high)) : ""));
    }
    grid.rows.push_back(std::move(row));
  }
  return {"Stages", {grid}};
}

Section signatures(const std::string& title, std::string_view word,
                   const std::vector<Group>& groups, const ComparedSide& side) {
  Section section{title};
  for (const Group& group : groups)
    section.blocks.emplace_back(
        excerpt_of(group,
                   fmt::format("{} {} {}", word, group.kind,
                               after_stage(side.series.manifest().stages, group.stage)),
                   side.console_of(group.example)));
  return section;
}

Section new_findings(const ComparisonView& view) {
  Section section{"New findings"};
  for (const Group& group : view.comparison.new_findings)
    section.blocks.emplace_back(excerpt_of(group, fmt::format("new {}", group.kind),
                                           view.candidate.console_of(group.example)));
  return section;
}

/// From the word at which two texts part, since a list of arguments is long and mostly the same.
std::string where_it_differs(const std::string& text, const std::string& other) {
  const auto same = static_cast<size_t>(std::ranges::mismatch(text, other).in1 - text.begin());
  const size_t start = same < 24 ? 0 : text.rfind(' ', same - 1) + 1;
  const std::string_view rest = std::string_view(text).substr(start);
  const std::string_view shown = clip(rest, rest.starts_with("sha256:") ? 19 : 40);
  return fmt::format("{}{}{}", start > 0 ? "… " : "", shown, shown.size() < rest.size() ? "…" : "");
}

Section campaigns(const ComparisonView& view) {
  const Comparison& comparison = view.comparison;
  Grid grid{{"differs", "base", "candidate"},
            {{"folder", view.base.folder, view.candidate.folder}},
            "lll"};
  for (const auto& [what, base, candidate] : comparison.differences)
    grid.rows.push_back(
        {what, where_it_differs(base, candidate), where_it_differs(candidate, base)});
  Section section{"Campaigns", {grid}};
  for (const auto& warning : comparison.warnings)
    section.blocks.emplace_back(Note{warning, true});
  const Assessment& found = comparison.assessment;
  if (comparison.depends_on_load)
    section.blocks.emplace_back(
        Note{"boot both again with one `bootfarm run` on a quiet host, or "
             "with --set target.clock=guest"});
  else if (found.runs_to_tell)
    section.blocks.emplace_back(Note{fmt::format(
        "about {} runs of each would tell, if the figures stay as they are", *found.runs_to_tell)});
  else if (found.decision == Decision::inconclusive && is_plainly_failing(comparison.candidate))
    section.blocks.emplace_back(Note{"the candidate fails so often that more runs will not help"});
  else if (found.decision == Decision::inconclusive && !found.times.empty() &&
           comparison.candidate.doubtful == 0)
    section.blocks.emplace_back(
        Note{"the change lies right at the tolerance, so no number of runs is likely to tell"});
  return section;
}

/// The tests, what is new, and all that the last section says in words.
std::vector<Block> comparison_in_brief(const std::vector<Section>& sections) {
  std::vector<Block> lines;
  for (const Section& section : sections)
    for (const Block& block : section.blocks)
      if (const auto* shown = std::get_if<Excerpt>(&block))
        lines.emplace_back(Excerpt{shown->title, shown->command});
      else if (&block == sections.front().blocks.data() ||
               (&section == &sections.back() && std::holds_alternative<Note>(block)))
        lines.push_back(block);
  return lines;
}

} // namespace

std::vector<std::string> reasons(const Comparison& comparison) {
  const Assessment& found = comparison.assessment;
  if (!found.pass_rate)
    return {"a campaign has no finished run"};
  const Change& rate = *found.pass_rate;
  const auto wait_of = [](const Sample& sample) {
    return sample.cpu_wait ? fmt::format("{:.0f}%", 100 * *sample.cpu_wait) : "an unknown share";
  };
  if (comparison.depends_on_load)
    return {
        fmt::format("the host's load may have decided the times: waiting for a core took {} of the "
                    "base's boots, and {} of the candidate's",
                    wait_of(comparison.base), wait_of(comparison.candidate))};
  if (found.decision == Decision::accept && !comparison.gaps.empty())
    return comparison.gaps;
  std::vector<std::string> result;
  for (const auto& [name, share] : shares_of(comparison))
    if (found.decision == Decision::reject ? share.regression : share.is_suspect)
      result.push_back(
          fmt::format("{} went from {} to {}", name, out_of(share.base), out_of(share.candidate)));
  for (size_t place = 0; const Change& change : found.measures)
    if (const MeasureTerms& terms = comparison.criteria.measures.at(place++);
        found.decision == Decision::reject ? change.regression
                                           : terms.better && !change.is_surely_tolerated())
      result.push_back(fmt::format("{} {} from {} to {}", terms.name,
                                   change.regression ? "went" : "may be worse, going",
                                   terms.show(change.base), terms.show(change.candidate)));
  if (found.decision == Decision::reject) {
    if (rate.regression)
      result.push_back("the pass rate dropped by " + points(rate.worse_by.value));
    if (const auto place = comparison.regressed_time()) {
      const Change& time = found.times[*place];
      result.push_back(fmt::format(
          "the {} grew by {:.1f}%{}", figure_name(time), 100 * time.worse_by.value / time.base,
          comparison.grown_stage
              ? fmt::format(", most in stage '{}'", comparison.stages[*comparison.grown_stage].name)
              : ""));
    }
    return result;
  }
  const bool accepted = found.decision == Decision::accept;
  if (accepted || !rate.is_surely_tolerated())
    result.push_back(fmt::format("the pass rate {} {}",
                                 accepted ? "dropped by at most" : "may have dropped by",
                                 points(std::max(rate.worse_by.high, 0.0))));
  if (found.times.empty())
    result.emplace_back("a campaign has no passed run with a time");
  else if (const Change& median = found.times.front(); !median.bounded)
    result.emplace_back("the median cannot be bounded with so few passed runs");
  else if (accepted || !median.is_surely_tolerated())
    result.push_back(fmt::format("the median {} {:.1f}%",
                                 accepted ? "grew by at most" : "may have grown by",
                                 100 * std::max(median.worse_by.high, 0.0) / median.base));
  return result;
}

Conclusion conclude(const ComparisonView& view) {
  const Comparison& comparison = view.comparison;
  const Manifest& base = view.base.series.manifest();
  const Manifest& candidate = view.candidate.series.manifest();
  const Decision decision = comparison.decision();
  const size_t fresh = comparison.new_failures.size();
  const std::string headline =
      fmt::format("{}{} against {}{}: {}{}{}", candidate.profile, marks(candidate), base.profile,
                  marks(base), fmt::join(reasons(comparison), "; "),
                  fresh > 0 ? "; " + count_of(fresh, "new failure signature") : "",
                  comparison.new_findings.empty()
                      ? ""
                      : "; " + count_of(comparison.new_findings.size(), "new finding"));
  Conclusion conclusion{
      "compare",
      candidate,
      decision,
      std::array{"NO REGRESSION", "INCONCLUSIVE", "REGRESSION"}.at(static_cast<size_t>(decision)),
      headline,
      {tests(comparison), stages(comparison),
       signatures("New failures", "new", comparison.new_failures, view.candidate),
       new_findings(view),
       signatures("Failures that are gone", "gone", comparison.gone_failures, view.base),
       campaigns(view)},
      json_report(view),
      view.candidate.series.costs().elapsed};
  conclusion.brief = comparison_in_brief(conclusion.sections);
  return conclusion;
}

} // namespace bootfarm
