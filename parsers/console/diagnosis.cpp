#include "parsers/console/diagnosis.hpp"

#include <utility>

#include "models/text.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {

void Diagnosis::observe(const Line& line) {
  static const Pattern waiting(
      R"((?:A start job is running for|Job) (.+?)(?:/start running)? \(\d[^(]*/)");
  // A saved log shows a probe by these alone. Other words of SysRq belong to an ordinary boot.
  static const Pattern probe("^sysrq: (?:SysRq : )?(?:Changing Loglevel|Show )");
  const std::string_view message = line.message();
  if (probing_ || (message.starts_with("sysrq: ") && probe.matches(message))) {
    probing_ = true;
    return observe_probe(line);
  }
  if (trim(message).empty())
    return;
  if (std::exchange(last_id_, line.id) != line.id)
    ++count_;
  recent_.at(count_ % recent_.size()) = clip(line.text, 200);
  last_message_ = line.text.size() - message.size();
  if (line.from_kernel)
    return;
  const bool may_wait = message.find('(') != std::string_view::npos;
  if (const auto found = may_wait ? waiting.groups(message) : std::vector<std::string_view>{};
      !found.empty()) {
    // With several jobs, systemd shows each in turn. The same one has to sign every such run.
    const std::string unit(clip(found[1], 100));
    if (awaited_unit_.empty() || unit < awaited_unit_)
      awaited_unit_ = unit;
  } else if (message.starts_with("[  OK  ]")) {
    awaited_unit_.clear();
  }
}

void Diagnosis::observe_probe(const Line& line) {
  static const Pattern blocked(R"(^task:.* state:D|^\S.{14} +D +\d+ )");
  if (!line.finished())
    return;
  const std::string_view message = line.message();
  if (message.starts_with("sysrq: "))
    in_blocked_task_ = false;
  else if (blocked_in_.empty() && blocked.matches(message))
    in_blocked_task_ = true;
  if (!in_blocked_task_)
    return;
  if (blocked_stack_.size() < 1500)
    blocked_stack_.append(clip(line.text, 200)).append("\n");
  if (blocked_in_.empty())
    blocked_in_ = telling_function(message).value_or("");
}

std::string Diagnosis::recent_lines() const {
  std::string text;
  for (size_t i = 1; i <= recent_.size(); ++i)
    if (const auto& line = recent_.at((count_ + i) % recent_.size()); !line.empty())
      text.append(line).append("\n");
  return text;
}

void Diagnosis::fill(event::End& end) const {
  const std::string& last = recent_.at(count_ % recent_.size());
  end.awaited_unit = awaited_unit_;
  end.blocked_in = blocked_in_;
  end.last_words = normalise(std::string_view(last).substr(std::min(last_message_, last.size())));
  end.excerpt = recent_lines() + blocked_stack_ + cpus_;
}

} // namespace bootfarm
