#include "reports/sensitivity/mutation.hpp"

#include "models/campaign/decision.hpp"
#include "reports/phrases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace bootfarm {
namespace {

/// The share of a program's reached sites whose bug would be caught.
Estimate score_of(const Mutation& mutation) {
  const Trials caught = mutation.caught();
  const double confidence = mutation.manifest.gate.confidence;
  return {static_cast<double>(caught.passed) / static_cast<double>(caught.total()),
          lower_bound(caught, confidence, Method::clopper_pearson),
          upper_bound(caught, confidence, Method::clopper_pearson)};
}

double unreached_share(const MutationPlan& plan) {
  return 1 - static_cast<double>(plan.reached) / static_cast<double>(plan.sites);
}

std::string folder_of_mutant(const std::string& folder, const MutationPlan::Mutant& mutant) {
  return fmt::format("{}/{}", folder, name_of(mutant.part));
}

std::string mutation_json(const Mutation& mutation, const std::string& folder) {
  const MutationPlan& plan = mutation.plan;
  const Estimate score = score_of(mutation);
  Json figures{{"program", plan.program},
               {"sites", plan.sites},
               {"reached_sites", plan.reached},
               {"unreached_share", unreached_share(plan)},
               {"mutants", mutation.booted()},
               {"activated", mutation.caught().total()},
               {"detected", mutation.caught().passed},
               {"score", score.value},
               {"lower_bound", score.low},
               {"upper_bound", score.high},
               {"min_score", or_null(plan.min_score)},
               {"from_checkpoint", std::ranges::count(plan.mutants, MutationPart::restored,
                                                      &MutationPlan::Mutant::part)},
               {"caught_by", Json::array()},
               {"survivors", Json::array()},
               {"unreached_functions", Json::array()}};
  for (const auto& [name, count] : mutation.catchers())
    figures["caught_by"].push_back({{"name", name}, {"count", count}});
  for (const size_t place : mutation.survivors()) {
    const MutationPlan::Mutant& mutant = plan.mutants[place];
    figures["survivors"]
        .emplace_back(site_json(mutant.site))
        .update({{"folder", folder_of_mutant(folder, mutant)}, {"run", mutant.run}});
  }
  for (const auto& [name, location, sites] : plan.unreached)
    figures["unreached_functions"].push_back(
        {{"function", name}, {"location", location}, {"sites", sites}});
  const Json control{
      {"fault", "none"}, {"runs", mutation.control_runs}, {"activated", 0}, {"detected", 0}};
  return json_line({{"format", 1},
                    {"profile", mutation.manifest.profile},
                    {"fingerprint", mutation.manifest.fingerprint},
                    {"seed", mutation.manifest.seed},
                    {"decision", name_of(mutation.decision())},
                    {"reasons", mutation.gaps()},
                    {"complete", mutation.booted() == plan.mutants.size()},
                    {"false_alarms", mutation.false_alarms},
                    {"scenarios", Json::array({control})},
                    {"mutation", figures}});
}

Section catches(const Mutation& mutation) {
  Section section{"Caught"};
  const Estimate score = score_of(mutation);
  if (mutation.caught().total() > 0)
    section.blocks.emplace_back(Note{
        fmt::format("the gate catches {:.0f}% of the bugs in code that it runs: from {:.0f}% to "
                    "{:.0f}%, each bound at {}",
                    100 * score.value, std::floor(100 * score.low), std::ceil(100 * score.high),
                    format_percent(mutation.manifest.gate.confidence))});
  if (mutation.plan.reached < mutation.plan.sites)
    section.blocks.emplace_back(Note{
        fmt::format("a plain boot never reaches {:.0f}% of the {}, so no bug there can be caught",
                    100 * unreached_share(mutation.plan), count_of(mutation.plan.sites, "site"))});
  if (const uint64_t idle = mutation.booted() - mutation.caught().total(); idle > 0)
    section.blocks.emplace_back(
        Note{fmt::format("in {} the changed code did not run this time, and those are not counted",
                         count_of(idle, "boot"))});
  Grid grid{{"caught by", "mutants"}};
  for (const auto& [name, count] : mutation.catchers())
    grid.rows.push_back({name, std::to_string(count)});
  if (!grid.rows.empty())
    section.blocks.emplace_back(std::move(grid));
  return section;
}

Section survivors(const Mutation& mutation, size_t most) {
  const auto places = mutation.survivors();
  if (places.empty())
    return {};
  Grid grid{{"survived in", "at", "the bug", "source"}, {}, "llll"};
  for (size_t i = 0; i < std::min(places.size(), most); ++i) {
    const mechanism::Site& site = mutation.plan.mutants[places[i]].site;
    grid.rows.push_back({site.function, site.location(), site.change(), site.source.text});
  }
  if (std::ranges::all_of(grid.rows, [](const Cells& row) { return row.back().empty(); }))
    grid.header.back().clear();
  Section section{"Survivors", {grid}};
  if (places.size() > most)
    section.blocks.emplace_back(
        Note{fmt::format("and {} more, which `bootfarm report` lists", places.size() - most)});
  section.blocks.emplace_back(
      Note{"a survivor ran and changed nothing that the profile checks; add a check for what its "
           "line does, "
           "and give the same --seed to try the same bugs again"});
  return section;
}

Section unreached_functions(const MutationPlan& plan) {
  Grid grid{{"never reached", "at", "sites"}, {}, "ll"};
  for (const auto& [name, location, sites] : plan.unreached)
    grid.rows.push_back({name, location, std::to_string(sites)});
  return grid.rows.empty() ? Section{} : Section{"The largest functions that no boot runs", {grid}};
}

Grid mutant_rows(const Mutation& mutation, const std::string& folder) {
  Grid grid{{"folder", "run", "operator", "sure", "function", "location", "change", "source",
             "activated", "caught_by"}};
  for (size_t place = 0; const MutationPlan::Mutant& mutant : mutation.plan.mutants) {
    const auto& result = mutation.results.at(place++);
    const mechanism::Site& site = mutant.site;
    grid.rows.push_back({folder_of_mutant(folder, mutant), std::to_string(mutant.run),
                         std::string(name_of(site.kind)), fmt::format("{}", site.is_sure),
                         site.function, site.location(), site.change(), site.source.text,
                         result ? fmt::format("{}", result->has_run) : "",
                         result ? result->caught_by : ""});
  }
  return grid;
}

} // namespace

Json site_json(const mechanism::Site& site) {
  return {{"operator", name_of(site.kind)},
          {"sure", site.is_sure},
          {"function", site.function},
          {"location", site.location()},
          {"address", fmt::format("{:#x}", site.address())},
          {"change", site.change()},
          {"source", site.source.text.empty() ? Json() : Json(site.source.text)}};
}

Conclusion conclude(const Mutation& mutation, const std::string& folder) {
  const Decision decision = mutation.decision();
  const MutationPlan& plan = mutation.plan;
  Words parts{fmt::format("{}: caught {} of {} planted in {}", mutation.manifest.profile,
                          mutation.caught().passed, count_of(mutation.caught().total(), "bug"),
                          plan.program)};
  if (plan.min_score)
    parts.push_back("--min-score asks for " + format_percent(*plan.min_score));
  std::ranges::copy(mutation.gaps(), std::back_inserter(parts));
  Section study{"Study",
                {Note{fmt::format("seed {}, {}, in {}", mutation.manifest.seed,
                                  count_of(mutation.control_runs, "control run"), folder)}}};
  if (mutation.booted() < plan.mutants.size())
    study.blocks.emplace_back(Note{"continue it with: bootfarm resume " + shell_path(folder)});
  Conclusion conclusion{
      "mutation",
      mutation.manifest,
      decision,
      std::array{"SCORED", "INCONCLUSIVE", "BLIND"}.at(static_cast<size_t>(decision)),
      fmt::format("{}", fmt::join(parts, "; ")),
      {catches(mutation), survivors(mutation, SIZE_MAX), unreached_functions(plan), study},
      mutation_json(mutation, folder),
      mutation.elapsed,
      mutant_rows(mutation, folder)};
  for (const Section& section : {conclusion.sections.front(), survivors(mutation, 10), study})
    std::ranges::copy(section.blocks, std::back_inserter(conclusion.brief));
  return conclusion;
}

} // namespace bootfarm
