#include "parsers/console/rules.hpp"

#include "models/temporal/specification.hpp"
#include "parsers/console/reading.hpp"

namespace bootfarm {
namespace {

std::vector<std::string> marker_sources(const Profile& profile) {
  std::vector<std::string> sources;
  for (const Stage& stage : profile.stages)
    sources.insert(sources.end(), stage.markers.begin(), stage.markers.end());
  return sources;
}

std::vector<ConsoleRules::Ban> compile_bans(const Profile& profile) {
  std::vector<ConsoleRules::Ban> bans;
  bans.reserve(profile.rules.size());
  for (const Rule& rule : profile.rules)
    bans.push_back({Pattern(rule.pattern), rule.name, rule.failure_class, rule.stage});
  for (const auto& source : profile.console.forbid)
    bans.push_back({.pattern = Pattern(source)});
  for (size_t stage = 0; stage < profile.stages.size(); ++stage)
    for (const auto& source : profile.stages[stage].forbid)
      bans.push_back({.pattern = Pattern(source), .stage = stage});
  return bans;
}

std::vector<std::string> ban_sources(const std::vector<ConsoleRules::Ban>& bans) {
  std::vector<std::string> sources;
  sources.reserve(bans.size());
  for (const auto& ban : bans)
    sources.push_back(ban.pattern.source());
  return sources;
}

std::vector<std::string> allowed_sources(const Profile& profile) {
  const Target& target = profile.target;
  auto sources = profile.console.allow;
  const auto adds_card = [](const std::string& word) {
    return word.find("-nic") != word.npos || word.find("-net") != word.npos;
  };
  // Buildroot's script cannot succeed on a machine that was given no network card.
  if (target.arch != nullptr && !target.network && target.forward.empty() &&
      std::ranges::none_of(target.args, adds_card))
    sources.emplace_back("^(?:Starting network: .*FAIL|service failed: network)$");
  return sources;
}

std::vector<Pattern> compile(const std::vector<std::string>& sources) {
  return {sources.begin(), sources.end()};
}

} // namespace

ConsoleRules::ConsoleRules(Profile source)
    : profile(std::move(source)),
      bans(compile_bans(profile)),
      allowed(compile(allowed_sources(profile))),
      watched(compile(profile.specification ? profile.specification->patterns
                                            : std::vector<std::string>{})),
      literals(dialect_words()),
      marker_filter(marker_sources(profile), literals),
      ban_filter(ban_sources(bans), literals),
      has_only_worded_patterns(watched.empty() && profile.measures.empty() && !profile.power_cut &&
                               !marker_filter.has_wordless() && !ban_filter.has_wordless()) {
  for (const Stage& stage : profile.stages) {
    markers.push_back(compile(stage.markers));
    allowed_by_stage.push_back(compile(stage.allow));
  }
  for (const Measure& measure : profile.measures)
    measures.emplace_back(measure.pattern);
  for (size_t i = 0; profile.power_cut && i < profile.power_cut->durable.size(); ++i)
    promises.emplace_back(profile.power_cut->durable[i].after);
}

std::vector<std::string> ConsoleRules::sources() const {
  auto all = marker_sources(profile);
  std::ranges::move(dialect_patterns(), std::back_inserter(all));
  std::ranges::move(ban_sources(bans), std::back_inserter(all));
  return all;
}

bool ConsoleRules::allows(const Line& line) const {
  return std::any_of(allowed.begin(), allowed.end(),
                     [&](const Pattern& pattern) { return line.find(pattern).has_value(); });
}

bool ConsoleRules::stage_allows(const Line& line, size_t awaited, bool is_panic) const {
  for (size_t stage = awaited; stage < markers.size() && stage <= profile.last_awaited(awaited);
       ++stage)
    if ((!is_panic || profile.stages[stage].most_resets > 0) &&
        std::ranges::any_of(allowed_by_stage[stage],
                            [&](const Pattern& pattern) { return line.find(pattern).has_value(); }))
      return true;
  return false;
}

bool ConsoleRules::fails_on(FindingKind kind) const {
  const auto& listed = profile.console.fail_on;
  return fails_by_default(kind) || std::find(listed.begin(), listed.end(), kind) != listed.end();
}

} // namespace bootfarm
