#include "models/profile/secrets.hpp"

#include <fmt/core.h>

#include "models/temporal/record.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> words) {
  const std::string lower = lower_case(text);
  return std::ranges::any_of(words, [&](auto word) { return lower.find(word) != lower.npos; });
}

bool awaits_password(const Stage& stage) {
  return !stage.send_env.empty() || std::ranges::any_of(stage.markers, asks_for_secret);
}

} // namespace

std::string Secret::mask() const {
  return fmt::format("[***{}.{}]", stage + 1, line + 1);
}

std::vector<std::string> typed_lines(std::string_view send) {
  std::vector<std::string> lines;
  while (!send.empty()) {
    const size_t length = std::min(send.find_first_of("\r\n"), send.size() - 1) + 1;
    lines.emplace_back(send.substr(0, length));
    send.remove_prefix(length + (send.substr(length - 1, 2) == "\r\n" ? 1 : 0));
  }
  return lines;
}

bool asks_for_secret(std::string_view prompt) {
  // Most lack their first letter, since markers are often written as [Pp]assword.
  return mentions_any(prompt, {"assword", "assphrase", "ass phrase", "asscode", "asswort",
                               "asswd:", "pin:", "pin code", "pin for",
                               "ecret:", "oken:", "nlock key", "ecovery key"});
}

bool leads_to_password(std::string_view prompt, std::string_view line) {
  line = trim(line);
  const std::string_view program = line.substr(0, line.find(' '));
  constexpr auto asking = spellings("su", "sudo", "login", "passwd", "ssh", "cryptsetup");
  return mentions_any(prompt, {"ogin", "sername", "ser name"}) || asks_for_secret(prompt) ||
         std::ranges::count(asking, program) > 0;
}

std::vector<bool> likely_secret_lines(const Stage& stage) {
  const auto lines = typed_lines(stage.send);
  std::vector<bool> secret(lines.size());
  for (size_t i = 0; i < lines.size(); ++i)
    secret[i] = !trim(lines[i]).empty() &&
                (i == 0 ? awaits_password(stage) || asks_for_secret(stage.name)
                        : std::ranges::any_of(stage.markers, [&](const std::string& marker) {
                            return leads_to_password(i == 1 ? marker : "", lines[i - 1]);
                          }));
  return secret;
}

std::vector<Secret> certain_secrets(const std::vector<Stage>& stages) {
  std::vector<Secret> secrets;
  for (size_t stage = 0; stage < stages.size(); ++stage)
    if (const auto lines = typed_lines(stages[stage].send);
        !lines.empty() && !trim(lines.front()).empty() && awaits_password(stages[stage]))
      secrets.push_back({stage, 0, std::string(trim(lines.front()))});
  return secrets;
}

std::string send_digest(const Stage& stage) {
  if (!stage.send_env.empty() || stage.send.empty())
    return stage.send_env.empty() ? "" : "$" + stage.send_env;
  const auto lines = typed_lines(stage.send);
  const auto secret = likely_secret_lines(stage);
  std::string open;
  for (size_t i = 0; i < lines.size(); ++i)
    open += secret[i] ? std::string(withheld_send) : lines[i];
  return fmt::format("{:04x}", wire_checksum({id_of_name(open)}));
}

} // namespace bootfarm
