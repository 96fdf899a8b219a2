#include "parsers/profile/check_reader.hpp"

#include <fmt/format.h>

#include "models/text.hpp"
#include "parsers/console/collected_lines.hpp"
#include "parsers/profile/stage_reader.hpp"

namespace bootfarm {
namespace {

std::string name_of_entry(const Value& entry) {
  const std::string& name = entry.key();
  if (name.empty() || printable(name) != name || name.find('\n') != std::string::npos)
    entry.fail("give it a name of plain text");
  return name;
}

/// A table by name, or a list in which each is its own name.
std::vector<ShellCheck> read_commands(const Value& value) {
  const bool has_names = value.node().is_table();
  std::vector<ShellCheck> checks;
  for (const Value& command : has_names ? value.entries() : value.list())
    checks.push_back(
        {has_names ? name_of_entry(command) : command.text(), read_shell_line(command)});
  if (checks.size() > limits::checks)
    value.fail(
        fmt::format("a profile has at most {} checks; put a script in the image", limits::checks));
  return checks;
}

} // namespace

Checks read_checks(const Value& value, const Profile& profile) {
  const Table table(value, "[checks]", {"require", "ignore", "commands", "probes", "deadline"});
  Checks checks;
  table.read("require", checks.require, &Value::texts);
  table.read("ignore", checks.ignore, &Value::texts);
  table.read("commands", checks.commands, read_commands);
  table.read("deadline", checks.deadline, &Value::positive_duration);
  if (!checks.commands.empty() && profile.stages.back().types())
    table.require("commands", "")
        .fail(
            "these are typed at the last stage, which has a send of its "
            "own; add a last stage for the shell's prompt");
  const auto probes = table.find("probes");
  for (const Value& probe : probes ? probes->entries() : std::vector<Value>{}) {
    if (std::ranges::count(checks.commands, probe.key(), &ShellCheck::name) > 0)
      probe.fail("a check has this name too; rename one");
    if (checks.probes.size() == limits::checks)
      probe.fail(fmt::format("a profile has at most {} probes", limits::checks));
    checks.probes.push_back({name_of_entry(probe), probe.command()});
  }
  return checks;
}

Collect read_collect(const Value& value) {
  const Table table(value, "[collect]", {"when", "commands", "files"});
  Collect collect;
  table.read("when", collect.is_always,
             [](const Value& v) { return v.choice({"failed", "always"}) == 1; });
  table.read("commands", collect.commands, read_commands);
  for (const Value& file : table.list("files")) {
    const std::string path = read_shell_line(file);
    collect.commands.push_back({path, "cat " + shell_path(path)});
  }
  if (collect.commands.empty() || collect.commands.size() > limits::collected_files)
    value.fail(
        fmt::format(R"(list 1 to {} commands and files, as in files = ["/var/log/messages"])",
                    limits::collected_files));
  for (const ShellCheck& one : collect.commands) {
    if (std::ranges::count(collect.commands, one.name, &ShellCheck::name) > 1)
      value.fail(fmt::format("'{}' is listed twice; remove one", one.name));
    if (shell_quote(collecting(one.command, 0)).size() > limits::typed_line_bytes)
      value.fail(fmt::format("'{}' is too long to be typed; put a script in the image",
                             clip(one.name, limits::name_bytes)));
  }
  return collect;
}

Cycle read_cycle(const Value& value, const Profile& profile) {
  const Table table(value, "[cycle]", {"boots", "by", "send", "deadline"});
  Cycle cycle{
      static_cast<unsigned>(table.require("boots", "20").integer(1, limits::boots_per_run))};
  table.read("send", cycle.send, read_typed);
  cycle.by = cycle.send.empty() ? Cycle::By::reset : Cycle::By::send;
  table.read("by", cycle.by, &Value::name<Cycle::By>);
  table.read("deadline", cycle.deadline, &Value::positive_duration);
  if ((cycle.by == Cycle::By::send) == cycle.send.empty())
    value.fail(R"(by = "send" and a send go together, as in send = "reboot\n")");
  if (std::ranges::all_of(profile.stages, [](const Stage& s) { return s.once || s.optional; }))
    value.fail("no stage is left for the later boots; take once = true off one");
  return cycle;
}

PowerCut read_power_cut(const Value& value, const Profile& profile) {
  const Table table(value, "[powercut]",
                    {"from", "resets", "tear_superblocks", "verify", "durable"});
  PowerCut cut{table.require("from", R"("install")").place_in(profile.stage_names())};
  if (profile.step_from(0, true) >= std::max<size_t>(cut.from, 1))
    value.fail("a recovery has to reach a stage before `from`, and each is marked once");
  table.read("resets", cut.resets, [](const Value& v) {
    return static_cast<unsigned>(v.integer(0, limits::boots_per_run));
  });
  table.read("tear_superblocks", cut.tears_superblocks, &Value::flag);
  table.read("verify", cut.verify, read_commands);
  for (const Value& entry : table.list("durable")) {
    const Table promise(entry, "[[powercut.durable]]", {"after", "check"});
    if (cut.durable.size() == limits::checks)
      entry.fail(fmt::format("a profile has at most {} promises", limits::checks));
    cut.durable.push_back(
        {promise.require("after", "'saved'").pattern(),
         read_shell_line(promise.require("check", R"("grep -q new /data/config")"))});
  }
  return cut;
}

} // namespace bootfarm
