#include "parsers/profile/profile_reader.hpp"

#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "parsers/profile/check_reader.hpp"
#include "parsers/profile/document.hpp"
#include "parsers/profile/fault_reader.hpp"
#include "parsers/profile/measure_reader.hpp"
#include "parsers/profile/monitor_reader.hpp"
#include "parsers/profile/stage_reader.hpp"
#include "parsers/profile/target_reader.hpp"

namespace bootfarm {
namespace {

void read_stages(const Table& top, Profile& profile) {
  std::set<std::string> taken;
  for (const Value& value : top.list("stage")) {
    if (profile.stages.size() == limits::stages)
      value.fail(fmt::format("a profile has at most {} stages", limits::stages));
    profile.stages.push_back(read_stage(value));
    if (!taken.insert(profile.stages.back().name).second)
      value.fail(fmt::format("'{}' is the name of an earlier stage too; rename one",
                             profile.stages.back().name));
  }
  if (profile.stages.empty())
    top.value().fail("there is no stage; add a [[stage]] with a name, a marker and a deadline");
  if (profile.stages.back().optional || profile.stages.back().repeat)
    top.list("stage").back().fail(
        "the last stage means ready, so it cannot be optional or repeat; add a stage after it");
}

Rule read_rule(const Value& value, const Profile& profile) {
  const Table table(value, "[[rule]]", {"name", "pattern", "class", "stage"});
  Rule rule{table.require("name", R"("ubi-corrupt")").label(),
            table.require("pattern", "'UBIFS error'").pattern()};
  table.read("class", rule.failure_class, &Value::name<FailureClass>);
  table.read("stage", rule.stage,
             [&](const Value& v) { return v.place_in(profile.stage_names()); });
  return rule;
}

ConsolePolicy read_console(const Value& value) {
  const Table table(
      value, "[console]",
      {"forbid", "allow", "fail_on", "max_size", "settle", "grace", "sysrq", "services"});
  ConsolePolicy console;
  table.read("forbid", console.forbid, &Value::patterns);
  table.read("allow", console.allow, &Value::patterns);
  for (const Value& kind : table.list("fail_on"))
    console.fail_on.push_back(kind.name<FindingKind>());
  table.read("max_size", console.max_bytes, [](const Value& v) { return v.size(1); });
  table.read("settle", console.settle, &Value::duration);
  table.read("grace", console.grace, &Value::duration);
  table.read("sysrq", console.sysrq, &Value::flag);
  table.read("services", console.services, &Value::flag);
  return console;
}

Gate read_gate(const Value& value) {
  const Table table(value, "[gate]",
                    {"p_min", "confidence", "p50", "p95", "p99", "max_failures", "never"});
  const auto share_above = [](double least) {
    return [=](const Value& v) {
      const double share = v.share();
      if (share <= least || share >= 1)
        v.fail(fmt::format("this must lie above {} and below 1, such as 0.99", least));
      return share;
    };
  };
  Gate gate;
  table.read("p_min", gate.p_min, share_above(0));
  table.read("confidence", gate.confidence, share_above(0.5));
  for (const unsigned percent : {50U, 95U, 99U})
    if (const auto limit = table.find(fmt::format("p{}", percent)))
      gate.time_limits.push_back({percent, limit->positive_duration()});
  table.read("max_failures", gate.max_failures,
             [](const Value& v) { return v.integer(0, limits::runs); });
  for (const Value& banned : table.list("never"))
    gate.never.push_back(banned.name<FailureClass>());
  return gate;
}

Tolerance read_tolerance(const Value& value) {
  const Table table(value, "[compare]", {"pass_tolerance", "time_tolerance"});
  Tolerance tolerance;
  table.read("pass_tolerance", tolerance.pass_rate, &Value::share);
  table.read("time_tolerance", tolerance.time, &Value::growth);
  return tolerance;
}

void note_base_folders(const ProfileSource& source, const toml::table& document, Profile& profile) {
  const auto note = [&](const toml::table* table, const std::string& prefix) {
    if (table != nullptr)
      for (const auto& [key, node] : *table)
        if (std::string folder = base_folder_of(source, node); !folder.empty())
          profile.base_folders[prefix + std::string(key.str())] = std::move(folder);
  };
  note(document["target"].as_table(), "");
  note(document["checks"]["probes"].as_table(), "probe ");
}

KnownBug read_known(const Value& value) {
  const Table table(value, "[[known]]", {"signature", "ticket", "rate"});
  const Value signature = table.require("signature", R"("NULL pointer dereference in probe")");
  if (trim(signature.text()).empty())
    signature.fail("an empty signature would excuse every failure; copy one from a report");
  return {signature.text(), table.require("ticket", R"("BUG-123")").label(),
          table.require("rate", "0.02").share()};
}

} // namespace

std::optional<NamedFile> next_base_of(const ProfileSource& source) {
  const toml::table last =
      source.bases.empty()
          ? parse_profile_file(source.path, source.text)
          : parse_profile_file(origin_of(source, source.bases.back()), source.bases.back().text);
  const toml::node* extends = last.get("extends");
  if (extends == nullptr)
    return std::nullopt;
  const Value value(*extends, "extends");
  if (!extends->is_string())
    value.fail(R"(name one file, as in extends = "base.toml"; that one may extend another)");
  return NamedFile{value.text(), value.where(), base_folder_of(source, *extends)};
}

Profile read_profile(const ProfileSource& source) {
  const toml::table document = read_document(source);
  const Table top(
      Value(document, ""), "the profile",
      {"name", "target", "stage", "rule", "console", "checks", "gate", "compare", "known", "fault",
       "monitor", "collect", "cycle", "powercut", "measure", "extends"});
  if (const auto extends = top.find("extends"))
    extends->fail("this belongs in the file; name the variant there");
  Profile profile{.name = printable(std::filesystem::path(source.path).stem().string())};
  top.read("name", profile.name, &Value::label);
  profile.origins[""] = source.path;
  if (const auto target = top.find("target"))
    read_target(*target, profile);
  read_stages(top, profile);
  for (const Value& rule : top.list("rule"))
    profile.rules.push_back(read_rule(rule, profile));
  top.read("console", profile.console, read_console);
  top.read("checks", profile.checks, [&](const Value& v) { return read_checks(v, profile); });
  read_measures(top.list("measure"), profile);
  note_base_folders(source, document, profile);
  top.read("collect", profile.collect, read_collect);
  top.read("cycle", profile.cycle, [&](const Value& v) { return read_cycle(v, profile); });
  top.read("powercut", profile.power_cut,
           [&](const Value& v) { return read_power_cut(v, profile); });
  for (const char* key : {"checks", "cycle", "powercut"})
    if (const auto table = top.find(key))
      profile.origins[key] = table->where();
  if (const auto target = top.find("target"))
    read_checkpoint(*target, profile);
  top.read("gate", profile.gate, read_gate);
  if (const auto monitor = top.find("monitor"))
    read_monitor(*monitor, source.specifications, profile);
  top.read("compare", profile.gate.tolerance, read_tolerance);
  for (const Value& bug : top.list("known"))
    profile.gate.known.push_back(read_known(bug));
  for (const Value& fault : top.list("fault")) {
    if (profile.faults.size() == limits::faults)
      fault.fail(fmt::format(
          "a profile takes at most {} faults; give `bootfarm sensitivity` more with --fault",
          limits::faults));
    profile.faults.push_back(read_fault(fault, profile));
  }
  profile.allow_for_faults();
  if (source.cut == CutMethod::none)
    return profile;
  top.require("powercut", R"({ from = "install" })");
  return recovery_profile(std::move(profile), source.cut);
}

} // namespace bootfarm
