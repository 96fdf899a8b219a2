#include "parsers/console/rules.hpp"

#include "models/temporal/specification.hpp"
#include "parsers/console/boot_tracker.hpp"
#include "parsers/console/headlines.hpp"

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
  for (const Rule& rule : profile.rules)
    bans.push_back({Pattern(rule.pattern), rule.name, rule.failure_class, rule.stage});
  for (const auto& source : profile.console.forbid)
    bans.push_back({.pattern = Pattern(source)});
  for (size_t stage = 0; stage < profile.stages.size(); ++stage)
    for (const auto& source : profile.stages[stage].forbid)
      bans.push_back({.pattern = Pattern(source), .stage = stage});
  return bans;
}

std::vector<std::string> crash_sources(const std::vector<ConsoleRules::Ban>& bans) {
  auto sources = headline_patterns();
  for (auto& sign : BootTracker::patterns())
    sources.push_back(std::move(sign));
  for (const auto& ban : bans)
    sources.push_back(ban.pattern.source());
  return sources;
}

std::vector<Pattern> compile(const std::vector<std::string>& sources) {
  return {sources.begin(), sources.end()};
}

} // namespace

ConsoleRules::ConsoleRules(Profile source)
    : profile(std::move(source)),
      bans(compile_bans(profile)),
      allowed(compile(profile.console.allow)),
      watched(compile(profile.specification ? profile.specification->patterns
                                            : std::vector<std::string>{})),

      marker_filter(marker_sources(profile), literals),
      crash_filter(crash_sources(bans), literals) {
  for (const Stage& stage : profile.stages)
    markers.push_back(compile(stage.markers));
}

std::vector<std::string> ConsoleRules::sources() const {
  auto all = marker_sources(profile);
  std::ranges::move(crash_sources(bans), std::back_inserter(all));
  return all;
}

bool ConsoleRules::allows(const Line& line) const {
  return std::any_of(allowed.begin(), allowed.end(),
                     [&](const Pattern& pattern) { return line.find(pattern).has_value(); });
}

bool ConsoleRules::fails_on(FindingKind kind) const {
  const auto& listed = profile.console.fail_on;
  return fails_by_default(kind) || std::find(listed.begin(), listed.end(), kind) != listed.end();
}

} // namespace bootfarm
