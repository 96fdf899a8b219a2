#include "reports/phrases.hpp"

#include <cmath>

#include <fmt/format.h>

#include "models/text.hpp"

namespace bootfarm {

std::string in_words(double lower_bound) {
  if (lower_bound < 0.01)
    return "may fail every boot";
  if (lower_bound >= 0.8)
    return fmt::format("fails at most 1 boot in {:.0f}", std::floor(1 / (1 - lower_bound)));
  return fmt::format("fails at most {:.0f} boots in 100", std::ceil((1 - lower_bound) * 100));
}

std::string after_stage(const std::vector<std::string>& stages, std::optional<size_t> stage) {
  return stage ? fmt::format("after stage '{}'", stages.at(*stage)) : "before the first stage";
}

std::string marks(const Manifest& manifest) {
  const std::string faulted =
      manifest.faults.empty()
          ? ""
          : fmt::format(" (FAULTS INJECTED: {})", fmt::join(manifest.faults, " "));
  const std::string restored =
      manifest.checkpoint.empty()
          ? ""
          : fmt::format(" (from a checkpoint at '{}')", manifest.checkpoint);
  return faulted + restored + (manifest.after_the_fact ? " (judged after the fact)" : "");
}

std::string format_seconds(double value) {
  return fmt::format("{:.{}f}", value, value < 100 ? 3 : 1);
}

std::string bar(double share) {
  constexpr size_t width = 20;
  // Rounded up, so that a single run shows.
  const auto filled = static_cast<size_t>(std::ceil(share * width));
  return fmt::format("{:█<{}}{:·<{}}", "", filled, "", width - filled);
}

Excerpt excerpt_of(const Group& group, const std::string& what, std::string command) {
  const auto failure_class = from_name<FailureClass>(group.kind);
  return {fmt::format("{} × {}: {}", group.runs.size(), what, group.signature), std::move(command),
          group.excerpt,
          !failure_class || failure_class == FailureClass::panic ||
              failure_class == FailureClass::forbidden_message};
}

std::vector<std::string_view> some_lines(std::string_view excerpt, size_t lines, bool from_start) {
  std::vector<std::string_view> all;
  while (!excerpt.empty()) {
    all.push_back(excerpt.substr(0, excerpt.find('\n')));
    excerpt.remove_prefix(std::min(all.back().size() + 1, excerpt.size()));
  }
  const auto count = static_cast<ptrdiff_t>(std::min(lines, all.size()));
  const auto first = from_start ? all.begin() : all.end() - count;
  return {first, first + count};
}

std::string quote_lines(std::string_view excerpt, size_t lines, bool from_start) {
  std::string text;
  for (const auto line : some_lines(excerpt, lines, from_start))
    text += fmt::format("      | {}\n", clip(line, 140));
  return text;
}

std::string csv_cell(std::string_view raw) {
  std::string text = printable(raw);
  if (const auto content = trim(text);
      !content.empty() && std::string_view("=+-@").find(content.front()) != std::string_view::npos)
    text.insert(0, "'");
  if (text.find_first_of(",;\"\n") == std::string::npos)
    return text;
  std::string quoted = "\"";
  for (const char c : text)
    quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

} // namespace bootfarm
