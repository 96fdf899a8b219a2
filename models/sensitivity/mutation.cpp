#include "models/sensitivity/mutation.hpp"

#include "models/statistics/random.hpp"

#include <fmt/format.h>

#include <set>

namespace bootfarm {

void draw_image_mutants(MutationPlan& plan, const std::vector<mechanism::Site>& sites,
                        const std::vector<bool>& is_reached, uint64_t count, uint64_t seed) {
  constexpr size_t most_listed = 20;
  // Each site has its own lot, so that a study with one more check draws the same mutants again.
  std::vector<std::pair<uint64_t, size_t>> lots;
  std::map<std::string, MutationPlan::UnreachedFunction> functions;
  std::set<std::string> entered;
  for (size_t place = 0; const mechanism::Site& site : sites) {
    ++functions
          .try_emplace(site.function,
                       MutationPlan::UnreachedFunction{site.function, site.location()})
          .first->second.sites;
    if (is_reached[place]) {
      entered.insert(site.function);
      lots.emplace_back(run_seed(seed, site.address() * mechanism::operator_count +
                                           static_cast<uint64_t>(site.kind)),
                        place);
    }
    ++place;
  }
  plan.sites = sites.size();
  plan.reached = lots.size();
  std::ranges::sort(lots);
  for (size_t i = 0; i < std::min<uint64_t>(count, lots.size()); ++i)
    plan.mutants.push_back({sites[lots[i].second]});
  for (auto& [name, function] : functions)
    if (!entered.contains(name))
      plan.unreached.push_back(std::move(function));
  std::ranges::stable_sort(plan.unreached, std::greater{}, &MutationPlan::UnreachedFunction::sites);
  plan.unreached.resize(std::min(plan.unreached.size(), most_listed));
}

void Mutation::add(const Series& series) {
  const Manifest& own = series.manifest();
  const bool is_control = own.scenario.value().place == 0;
  if (is_control)
    manifest = own;
  for (const std::string& gap : strict_gaps(series.evidence()))
    gaps_of_parts.push_back(
        fmt::format("among the {}, {}", is_control ? "control runs" : "mutants", gap));
  elapsed = std::max(elapsed, series.costs().elapsed);
}

std::string Mutation::catcher_of(MutationPart part, const Outcome& outcome) const {
  if (outcome.verdict == Verdict::pass) {
    // If every boot is too slow, the gate rejects the image although each passes.
    for (const TimeLimit& limit : manifest.gate.time_limits)
      if (part == MutationPart::cold && outcome.time > limit.within &&
          slowest_control_ <= limit.within)
        return fmt::format("the gate's p{}", limit.percent);
    return {};
  }
  if (outcome.ended_by_known)
    return {};
  if (outcome.failure_class == FailureClass::check_failed ||
      (outcome.failure_class == FailureClass::timeout && outcome.reached_last_stage)) {
    if (const auto failed = std::ranges::find(outcome.checks, CheckResult::failed);
        failed != outcome.checks.end())
      return fmt::format("check '{}'", manifest.checks.at(failed - outcome.checks.begin()));
    if (!outcome.failed_measures.empty())
      return fmt::format("measure '{}'",
                         manifest.measures.at(outcome.failed_measures.front()).name);
  }
  if (const auto violated = std::ranges::find(outcome.properties, PropertyResult::violated);
      violated != outcome.properties.end())
    return fmt::format("property '{}'",
                       manifest.properties.at(violated - outcome.properties.begin()));
  const size_t awaited = outcome.stage_times.size();
  return fmt::format("{} {}", name_of(outcome.failure_class),
                     awaited < manifest.stages.size()
                         ? fmt::format("before stage '{}'", manifest.stages[awaited])
                         : "after ready");
}

void Mutation::add(MutationPart part, const RunRecord& record) {
  const Outcome& outcome = record.outcome;
  const bool has_run =
      outcome.result.find('1') != std::string::npos && part != MutationPart::control;
  false_alarms += !has_run && outcome.verdict == Verdict::fail && !outcome.ended_by_known ? 1 : 0;
  if (part == MutationPart::control) {
    ++control_runs;
    slowest_control_ = std::max(slowest_control_, outcome.time);
    return;
  }
  // Each campaign's mutants stand together, in the order of their runs.
  const auto first = std::ranges::lower_bound(plan.mutants, part, {}, &MutationPlan::Mutant::part);
  if (const auto place = static_cast<size_t>(first - plan.mutants.begin()) + record.run - 1;
      place < results.size() && plan.mutants[place].part == part)
    results[place] = {has_run, has_run ? catcher_of(part, outcome) : ""};
}

uint64_t Mutation::booted() const {
  return std::ranges::count_if(results, [](const auto& result) { return result.has_value(); });
}

Trials Mutation::caught() const {
  Trials trials;
  for (const auto& result : results)
    if (result && result->has_run)
      ++(result->caught_by.empty() ? trials.failed : trials.passed);
  return trials;
}

std::map<std::string, uint64_t> Mutation::catchers() const {
  std::map<std::string, uint64_t> counts;
  for (const auto& result : results)
    if (result && !result->caught_by.empty())
      ++counts[result->caught_by];
  return counts;
}

std::vector<size_t> Mutation::survivors() const {
  std::vector<size_t> places;
  std::map<std::string, int64_t> counts;
  for (size_t place = 0; const auto& result : results) {
    if (result && result->has_run && result->caught_by.empty())
      ++counts[plan.mutants[places.emplace_back(place)].site.function];
    ++place;
  }
  std::ranges::sort(places, {}, [&](size_t place) {
    const mechanism::Site& site = plan.mutants[place].site;
    return std::tuple(-counts[site.function], site.function, site.source.line, site.address(),
                      site.kind);
  });
  return places;
}

Gaps Mutation::gaps() const {
  if (!plan.obstacle.empty())
    return {plan.obstacle};
  Gaps found = gaps_of_parts;
  if (found.empty() && (booted() < results.size() || control_runs == 0))
    found.emplace_back("a folder of the study is missing");
  if (false_alarms > 0)
    found.push_back(
        count_of(false_alarms, "boot") +
        " failed although no changed code ran, so other failures may not be catches either");
  if (found.empty() && caught().total() == 0)
    found.emplace_back("no mutant's changed code ran");
  return found;
}

Decision Mutation::decision() const {
  // The mutants that are still to be booted might all be caught.
  const uint64_t waiting = results.size() - booted();
  const bool is_too_low =
      static_cast<double>(caught().passed + waiting) + 1e-9 <
      plan.min_score.value_or(0) * static_cast<double>(caught().total() + waiting);
  return earned(is_too_low ? Decision::reject : Decision::accept, gaps());
}

} // namespace bootfarm
