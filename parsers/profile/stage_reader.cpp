#include "parsers/profile/stage_reader.hpp"

#include <fmt/core.h>

#include "parsers/console/guest_shell.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {

std::string read_typed(const Value& value) {
  std::string text = value.text();
  if (shell_quote(text).size() > limits::typed_line_bytes)
    value.fail(
        fmt::format("at most {} characters can be typed, quotes included; put a script in "
                    "the image",
                    limits::typed_line_bytes));
  return text;
}

std::string read_shell_line(const Value& value) {
  std::string typed(trim(read_typed(value)));
  if (typed.empty() || printable(typed) != typed || typed.find('\n') != std::string::npos)
    value.fail("this is one line of shell, with no tabs; join its steps with && or ;");
  return typed;
}

namespace {

void read_markers(const Table& table, Stage& stage) {
  const auto several = table.find("markers");
  if (several && table.find("marker"))
    several->fail("give either marker or markers");
  const Value markers = several ? *several : table.require("marker", "'login: '");
  stage.markers = markers.patterns();
  if (stage.markers.empty())
    markers.fail("list at least one pattern");
}

void read_run(const Table& table, Stage& stage) {
  for (const char* key : {"marker", "markers", "optional", "resets"})
    if (const auto value = table.find(key))
      value->fail("this is for a marker, and the stage has a run; give it a stage of its own");
  stage.run = read_shell_line(table.require("run", ""));
  stage.markers = {success_marker(job_of_stage(stage.name))};
}

void read_resets(const Value& value, Stage& stage) {
  const auto counts = value.list();
  if (counts.empty() || counts.size() > 2)
    value.fail("give a number, or the fewest and the most, as in resets = [2, 4]");
  stage.fewest_resets = static_cast<unsigned>(counts.front().integer(0, limits::boots_per_run));
  stage.most_resets =
      static_cast<unsigned>(counts.back().integer(stage.fewest_resets, limits::boots_per_run));
}

} // namespace

Stage read_stage(const Value& value) {
  const Table table(value, "[[stage]]",
                    {"name", "marker", "markers", "deadline", "forbid", "send", "send_env", "echo",
                     "optional", "repeat", "run", "resets", "allow", "once"});
  Stage stage{.name = table.require("name", R"("ready")").label()};
  table.find("run") ? read_run(table, stage) : read_markers(table, stage);
  if (const auto resets = table.find("resets"))
    read_resets(*resets, stage);
  table.read("allow", stage.allow, &Value::patterns);
  table.read("once", stage.once, &Value::flag);
  stage.deadline = table.require("deadline", R"("30s")").positive_duration();
  table.read("forbid", stage.forbid, &Value::patterns);
  table.read("send", stage.send, read_typed);
  if (const auto variable = table.find("send_env")) {
    static const Pattern name(R"(^[A-Za-z_]\w*$)");
    stage.send_env = variable->text();
    if (!stage.send.empty() || !name.matches(stage.send_env))
      variable->fail(R"(name a variable in place of a send, as in send_env = "GATEWAY_PASSWORD")");
  }
  table.read("echo", stage.echo, &Value::flag);
  table.read("optional", stage.optional, &Value::flag);
  table.read("repeat", stage.repeat, [&](const Value& v) {
    if (stage.send.empty())
      v.fail(R"(this repeats a send; add one, as in send = " ")");
    if (v.duration() < 10ms)
      v.fail(R"(give 10 ms or more, such as "100ms")");
    return v.duration();
  });
  return stage;
}

} // namespace bootfarm
