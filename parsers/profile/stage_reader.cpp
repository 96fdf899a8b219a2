#include "parsers/profile/stage_reader.hpp"

#include <fmt/core.h>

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

Stage read_stage(const Value& value) {
  const Table table(value, "[[stage]]",
                    {"name", "marker", "markers", "deadline", "forbid", "send", "send_env", "echo",
                     "optional", "repeat"});
  Stage stage{.name = table.require("name", R"("ready")").label()};
  const auto several = table.find("markers");
  if (several && table.find("marker"))
    several->fail("give either marker or markers");
  const Value markers = several ? *several : table.require("marker", "'login: '");
  stage.markers = markers.patterns();
  if (stage.markers.empty())
    markers.fail("list at least one pattern");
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
