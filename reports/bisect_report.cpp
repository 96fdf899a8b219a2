#include "reports/bisect_report.hpp"

#include <fmt/core.h>
#include "models/campaign/decision.hpp"
#include "models/text.hpp"
#include "reports/json.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {
namespace {

using HuntKind = BisectResult::Kind;

std::string titled(const BisectOptions& options, size_t revision) {
  return std::string(
      trim(options.short_name(revision) + " " + options.revisions.at(revision).title));
}

std::string hunted(const BisectFindings& hunt) {
  if (hunt.threshold && !hunt.options.measure.empty())
    return fmt::format("{} {} {}", hunt.options.measure, hunt.hunts_fall ? "below" : "above",
                       format_number(*hunt.threshold));
  if (hunt.threshold)
    return fmt::format("a {} slower than {}",
                       hunt.options.stage.empty() ? "boot" : "stage '" + hunt.options.stage + "'",
                       format_duration(from_seconds(*hunt.threshold)));
  return hunt.options.signature.empty() ? "a failure"
                                        : fmt::format("the failure '{}'", hunt.options.signature);
}

std::string hunt_headline(const BisectFindings& hunt) {
  const BisectResult& result = hunt.result;
  const std::string odds =
      "with probability " + format_probability(std::min(result.probability, 0.999));
  switch (result.kind) {
    case HuntKind::found:
      return fmt::format("FOUND  {}, {}", titled(hunt.options, result.suspects.front()), odds);
    case HuntKind::narrowed:
      return fmt::format(
          "NARROWED  to one of {}, {}; the commits between them cannot be built or tested",
          count_of(result.suspects.size(), "commit"), odds);
    case HuntKind::good_fails_too:
      return fmt::format(
          "NO CULPRIT  the good revision shows {} about as often as the bad one; try an older "
          "--good",
          hunted(hunt));
    case HuntKind::bad_never_fails:
      if (!hunt.options.measure.empty() && !hunt.threshold)
        return fmt::format("NO CULPRIT  {} differs by no more than noise between the two ends",
                           hunt.options.measure);
      if (hunt.options.slowdown && !hunt.threshold)
        return "NO CULPRIT  the bad revision's median is within noise of the good one's, or below; "
               "for a slow tail, give --slower-than";
      return fmt::format(
          "NO CULPRIT  the bad revision never showed {} in {}; check --bad and the profile, or "
          "lower --rarest",
          hunted(hunt), count_of(result.with.total(), "boot"));
    case HuntKind::unfinished:
      break;
  }
  return "INCONCLUSIVE  " + (hunt.gaps.empty()
                                 ? "the search was stopped before it could name a commit"
                                 : hunt.gaps.front());
}

Json revision_names(const BisectOptions& options, const std::vector<size_t>& places) {
  Json list = Json::array();
  for (const size_t place : places)
    list.push_back(options.revisions.at(place).name);
  return list;
}

Section hunt_details(const BisectFindings& hunt) {
  constexpr size_t most_listed = 10;
  const BisectResult& result = hunt.result;
  Section details{"Hunt"};
  const auto note = [&](std::string text, bool is_warning = false) {
    details.blocks.emplace_back(Note{std::move(text), is_warning});
  };
  for (size_t i = 0;
       result.kind == HuntKind::narrowed && i < std::min(result.suspects.size(), most_listed); ++i)
    note("  " + titled(hunt.options, result.suspects[i]));
  if (result.kind == HuntKind::found || result.kind == HuntKind::narrowed)
    note(fmt::format("{} showed in {} of {} with it, and in {} of {} without", hunted(hunt),
                     result.with.failed, count_of(result.with.total(), "boot"),
                     result.without.failed, result.without.total()));
  for (size_t listed = 0; const auto& [signature, seen] : hunt.signatures)
    if (listed++ < most_listed)
      details.blocks.emplace_back(Excerpt{fmt::format("{} × {}", seen.count, signature),
                                          log_command_for(seen.folder, seen.run)});
  if (hunt.signatures.size() > 1)
    note("these may be several bugs; hunt one with --signature", true);
  note(fmt::format("{} in {}, {}, {} skipped, in {}", count_of(hunt.boots, "boot"),
                   count_of(hunt.steps, "step"), count_of(hunt.builds, "build"),
                   hunt.skipped.size(), hunt.folder));
  if (result.kind == HuntKind::unfinished && hunt.gaps.empty() &&
      hunt.boots < hunt.options.most_runs.value_or(UINT64_MAX))
    note("continue it with: bootfarm resume " + shell_path(hunt.folder));
  return details;
}

std::string hunt_json(const BisectFindings& hunt) {
  const BisectResult& result = hunt.result;
  const bool found = result.kind == HuntKind::found;
  return json_line(
      {{"format", 1},
       {"result",
        std::array{"found", "narrowed", "bad_never_fails", "good_fails_too", "unfinished"}.at(
            static_cast<size_t>(result.kind))},
       {"culprit", found ? revision_names(hunt.options, result.suspects).front() : Json()},
       {"probability",
        found || result.kind == HuntKind::narrowed ? Json(result.probability) : Json()},
       {"suspects", found || result.kind == HuntKind::narrowed
                        ? revision_names(hunt.options, result.suspects)
                        : Json::array()},
       {"reason", hunt_headline(hunt)},
       {"slower_than_s", hunt.options.measure.empty() ? or_null(hunt.threshold) : Json()},
       {"threshold", or_null(hunt.threshold)},
       {"boots", hunt.boots},
       {"builds", hunt.builds},
       {"steps", hunt.steps},
       {"skipped", revision_names(hunt.options, hunt.skipped)},
       {"folder", hunt.folder}});
}

} // namespace

std::string step_text(const BisectFindings& hunt) {
  const BisectFindings::Step& step = hunt.weighed.back();
  const BisectResult& result = hunt.result;
  std::string text =
      fmt::format("step {}: {}: {} of {} {}", step.number, hunt.options.short_name(step.revision),
                  step.trials.failed, step.trials.total(),
                  !hunt.options.measure.empty() ? "like the bad end"
                  : hunt.options.slowdown       ? "slow"
                                                : "failed");
  if (!result.suspects.empty())
    text +=
        fmt::format("; {:.0f}% on {}", 100 * result.probability,
                    result.suspects.size() == 1 ? hunt.options.short_name(result.suspects.front())
                                                : count_of(result.suspects.size(), "suspect"));
  return text;
}

std::string step_json(const BisectFindings& hunt) {
  const BisectFindings::Step& step = hunt.weighed.back();
  return json_line({{"step", step.number},
                    {"commit", hunt.options.revisions.at(step.revision).name},
                    {"runs", step.trials.total()},
                    {"failed", step.trials.failed},
                    {"folder", step.folder}});
}

Conclusion conclude(const BisectFindings& hunt) {
  const std::string headline = hunt_headline(hunt);
  const size_t label_end = headline.find("  ");
  Grid rows{{"step", "commit", "runs", "failed", "folder"}};
  for (const auto& [number, folder, revision, trials] : hunt.weighed)
    rows.rows.push_back({std::to_string(number), hunt.options.revisions.at(revision).name,
                         std::to_string(trials.total()), std::to_string(trials.failed), folder});
  return {"bisect",
          hunt.manifest,
          hunt.decision(),
          headline.substr(0, label_end),
          headline.substr(label_end + 2),
          {hunt_details(hunt)},
          hunt_json(hunt),
          hunt.elapsed,
          rows};
}

} // namespace bootfarm
