#include "reports/phrases.hpp"

#include <cmath>

#include <fmt/format.h>
#include <span>

#include "models/limits.hpp"
#include "models/text.hpp"

namespace bootfarm {

std::string label_of(Decision decision) {
  return std::array{"ACCEPT", "INCONCLUSIVE", "REJECT"}.at(static_cast<size_t>(decision));
}

std::string in_words(double lower_bound) {
  if (lower_bound < 0.01)
    return "may fail every boot";
  if (lower_bound >= 0.8)
    return fmt::format("fails at most 1 boot in {:.0f}", std::floor(1 / (1 - lower_bound)));
  return fmt::format("fails at most {:.0f} boots in 100", std::ceil((1 - lower_bound) * 100));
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
  const bool has_mutants =
      !manifest.source.mutated.empty() && manifest.scenario && manifest.scenario->place > 0;
  return faulted + (has_mutants ? " (BUGS PLANTED)" : "") + restored +
         (manifest.source.cut != CutMethod::none ? " (after a power cut)" : "") +
         (manifest.after_the_fact ? " (judged after the fact)" : "");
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
  const size_t listed = std::min(group.runs.size(), limits::listed_runs);
  const auto failure_class = from_name<FailureClass>(group.kind);
  return {fmt::format("{} × {}: {}", group.runs.size(), what, group.signature), std::move(command),
          group.excerpt,
          !failure_class || failure_class == FailureClass::panic ||
              failure_class == FailureClass::forbidden_message,
          fmt::format("Run{} {}{}", group.runs.size() > 1 ? "s" : "",
                      fmt::join(std::span(group.runs).first(listed), ", "),
                      listed < group.runs.size()
                          ? fmt::format(" and {} more", group.runs.size() - listed)
                          : "")};
}

std::string log_command_for(const std::string& folder, uint64_t run) {
  return fmt::format("bootfarm log {} {}", shell_path(folder), run);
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
