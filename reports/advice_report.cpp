#include "reports/advice_report.hpp"

#include <fmt/core.h>

#include "models/text.hpp"
#include "reports/json.hpp"

namespace bootfarm {

std::string advice_text(const std::vector<Advice>& advice) {
  std::string text;
  for (const auto& [level, topic, words] : advice)
    text += fmt::format("{:<9}{}: {}\n", name_of(level), topic, words);
  return printable(text);
}

std::string advice_json(const std::vector<Advice>& advice, bool is_sound) {
  Json checks = Json::array();
  for (const auto& [level, topic, text] : advice)
    checks.push_back({{"level", name_of(level)}, {"topic", topic}, {"message", text}});
  return json_line({{"ok", is_sound}, {"checks", checks}});
}

} // namespace bootfarm
