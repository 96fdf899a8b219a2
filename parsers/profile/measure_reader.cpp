#include "parsers/profile/measure_reader.hpp"

#include "models/limits.hpp"
#include "parsers/pattern.hpp"
#include "parsers/profile/stage_reader.hpp"
#include "parsers/quantities.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

double read_limit(const Value& value) {
  const auto number = parse_number(trim(value.text()));
  if (!number)
    value.fail("this is a plain number, in the unit that the guest prints, such as 20000");
  return *number;
}

/// Gives the name of its job, which is its number among the checks.
std::string add_measure_command(const Value& command, const std::string& name, Profile& profile) {
  if (profile.stages.back().types())
    command.fail(
        "this is typed at the last stage, which has a send of its own; add a last stage "
        "for the shell's prompt");
  Checks& checks =
      profile.checks ? *profile.checks : profile.checks.emplace(Checks{.is_implied = true});
  const std::string line = read_shell_line(command);
  // One `cat /proc/meminfo` serves every measure that reads it.
  const auto same = std::ranges::find_if(checks.commands, [&](const ShellCheck& other) {
    return other.is_for_measure && other.command == line;
  });
  const auto number = same - checks.commands.begin() + 1;
  if (same == checks.commands.end())
    checks.commands.push_back({"measure " + name, line, true});
  return std::to_string(number);
}

Measure read_measure(const Value& value, Profile& profile) {
  const Table table(
      value, "[[measure]]",
      {"name", "command", "pattern", "unit", "min", "max", "better", "tolerance", "optional"});
  const Value name = table.require("name", R"("free_memory")");
  const Value pattern = table.require("pattern", R"('MemFree: +(\d+)')");
  Measure measure{{name.label()}, pattern.pattern()};
  if (Pattern(measure.pattern).group_count() == 0)
    pattern.fail(R"(put the number in parentheses, as in 'MemFree: +(\d+)')");
  const auto is_namesake = [&](const Measure& other) { return other.terms.name == name.text(); };
  if (std::ranges::any_of(profile.measures, is_namesake) || name.text() == "time_s" ||
      name.text() == "pass_ratio")
    name.fail(fmt::format("'{}' is the name of another figure too; rename it", name.text()));
  if (const auto unit = table.find("unit"); unit && !unit->text().empty())
    measure.terms.unit = unit->label();
  table.read("better", measure.terms.better, &Value::name<Better>);
  table.read("tolerance", measure.terms.tolerance, &Value::growth);
  table.read("min", measure.min, read_limit);
  table.read("max", measure.max, read_limit);
  if (measure.min && measure.max && *measure.min > *measure.max)
    table.require("min", "").fail("this lies above max, so no run could pass");
  table.read("optional", measure.optional, &Value::flag);
  if (const auto command = table.find("command"))
    measure.job = add_measure_command(*command, measure.terms.name, profile);
  return measure;
}

} // namespace

void read_measures(const std::vector<Value>& tables, Profile& profile) {
  for (const Value& table : tables) {
    if (profile.measures.size() == limits::measures)
      table.fail(fmt::format("a profile has at most {} measures", limits::measures));
    profile.measures.push_back(read_measure(table, profile));
  }
}

} // namespace bootfarm
