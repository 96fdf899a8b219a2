#include "parsers/console/diagnosis.hpp"

#include <utility>

#include "models/text.hpp"
#include "parsers/console/dialects/dialect.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {

void Diagnosis::observe(const Line& line) {
  const std::string_view message = line.message();
  probing_ = probing_ || BlockedTasks::begins_probe(message);
  if (probing_)
    return line.finished() ? blocked_.observe(line.text, message) : void();
  if (trim(message).empty() || is_closed_)
    return;
  if (std::exchange(last_id_, line.id) != line.id) {
    ++count_;
    // A message has interrupted this line. Its start alone might hold half a secret, unmasked.
    if (line.id == unfinished_id_ && count_ - unfinished_at_ < recent_.size())
      recent_.at(unfinished_at_ % recent_.size()).clear();
  }
  if (!line.finished() && !line.from_kernel) {
    unfinished_id_ = line.id;
    unfinished_at_ = count_;
  }
  recent_.at(count_ % recent_.size()) = clip(line.text, 200);
  last_message_ = line.text.size() - message.size();
  if (line.from_kernel)
    return;
  for (const Dialect& dialect : dialects())
    // With several jobs, init shows each in turn. The same one has to sign every such run.
    if (const auto wait = dialect.read_wait != nullptr ? dialect.read_wait(message) : std::nullopt;
        wait && (awaited_.empty() || *wait < awaited_))
      awaited_ = *wait;
}

std::string Diagnosis::recent_lines() const {
  std::string text;
  for (size_t i = 1; i <= recent_.size(); ++i)
    if (const auto& line = recent_.at((count_ + i) % recent_.size()); !line.empty())
      text.append(line).append("\n");
  return text;
}

std::vector<std::string_view> Diagnosis::messages_above(size_t count) const {
  std::vector<std::string_view> lines;
  for (size_t back = 1; back <= count && back < count_; ++back)
    lines.emplace_back(recent_.at((count_ - back) % recent_.size()));
  return lines;
}

void Diagnosis::fill(event::End& end) const {
  const std::string& last = recent_.at(count_ % recent_.size());
  end.awaited = awaited_;
  end.refusal = refusal_;
  end.blocked_in = blocked_.function;
  end.last_words = normalise(std::string_view(last).substr(std::min(last_message_, last.size())));
  end.excerpt = recent_lines() + blocked_.stack + cpus_;
}

} // namespace bootfarm
