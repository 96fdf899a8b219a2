#include "parsers/profile/monitor_reader.hpp"

#include <fmt/core.h>

#include "parsers/profile/document.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/temporal/specification_reader.hpp"

namespace bootfarm {
namespace {

Table monitor_table(const Value& value) {
  return {value, "[monitor]", {"specs", "set", "optional"}};
}

std::map<std::string, std::string> read_settings(const Value& value) {
  const toml::table* table = value.node().as_table();
  if (table == nullptr)
    value.fail(R"(this is a table, as in { longest_wait = "20ms" })");
  std::map<std::string, std::string> settings;
  for (const auto& [name, node] : *table)
    settings[std::string(name.str())] = node.is_number()
                                            ? fmt::format("{:f}", node.value_or(0.0))
                                            : Value(node, std::string(name.str())).text();
  return settings;
}

} // namespace

std::vector<NamedFile> specifications_in(const ProfileSource& source) {
  const toml::table document = read_document(source);
  std::vector<NamedFile> named;
  if (const toml::node* monitor = document.get("monitor"))
    for (const Value& name : monitor_table({*monitor, "monitor"}).list("specs"))
      named.push_back({name.text(), name.where(), base_folder_of(source, name.node())});
  return named;
}

void read_monitor(const Value& value, const std::vector<SpecificationFile>& files,
                  Profile& profile) {
  const Table table = monitor_table(value);
  const Value specs = table.require("specs", R"(["mission.spec"])");
  // An empty list lets --set turn it off.
  if (specs.list().empty())
    return;
  SpecificationOptions options;
  table.read("set", options.settings, read_settings);
  try {
    profile.specification =
        std::make_shared<const Specification>(read_specification(files, options));
  } catch (const LocatedError&) {
    throw;
  } catch (const InputError& error) {
    value.fail(error.what());
  }
  const Specification& specification = *profile.specification;
  if (specification.properties.empty() && specification.rules.empty())
    specs.fail("these have no property; add a script from Eventspec to END");
  if (!specification.propositions.empty())
    specs.fail(fmt::format("no PEDL script exports '{}'; add one, from Mobscr to END",
                           specification.propositions.front()));
  Gate& gate = profile.gate;
  gate.properties = specification.property_names();
  for (const Value& name : table.list("optional"))
    gate.optional_properties.push_back(gate.properties[name.place_in(gate.properties)]);
  const auto stages = profile.stage_names();
  for (const std::string& stage : specification.stages)
    if (std::ranges::count(stages, stage) == 0)
      specs.fail(fmt::format("they name a stage '{}', which the profile lacks; {}", stage,
                             suggest(stage, {stages.begin(), stages.end()})));
  if (profile.checkpoint)
    specs.fail(
        "properties need the whole boot, and a checkpoint skips its start; remove one of the two");
}

} // namespace bootfarm
