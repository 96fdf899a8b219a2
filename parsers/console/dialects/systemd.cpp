#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {
namespace {

std::vector<Dialect::Report> systemd_reports() {
  using enum FindingKind;
  return {
      {unit_failed,
       R"(\[FAILED\] Failed to (?:start|mount|listen on|activate swap|activate|set up automount|set up) (.+?)\.?\s*$)",
       R"(unit failed: \1)", true},
      {unit_failed, R"(systemd\[1\]: (\S+): Failed with result)", R"(unit failed: \1)"},
      {unit_failed, R"(\[ TIME \] Timed out (?:waiting for device|starting|mounting) (.+?)\.?\s*$)",
       R"(unit failed: \1)"},
      {unit_failed, R"(\[!!!!!!\] (Failed to .+?)\.?\s*$)", R"(unit failed: \1)"},
      {dependency_failed, R"((?:\[DEPEND\]|systemd\[1\]:) Dependency failed for (.+?)\.?\s*$)",
       R"(dependency failed: \1)"},
      {ordering_cycle, R"(Job (\S+)/\w+ deleted to break ordering cycle)", R"(ordering cycle: \1)"},
      {ordering_cycle, R"(\[ SKIP \] Ordering cycle found, skipping (.+?)\.?\s*$)",
       R"(ordering cycle: \1)"},
      {emergency,
       R"((?:You are in|Welcome to|Entering) emergency mode|Reached target (?:emergency\.target|Emergency Mode))",
       "emergency mode: emergency.target"},
  };
}

/// Newer systemd prints "name.service - Description". The name keeps its numbers, since getty@tty1
/// and getty@tty2 are different units.
std::string without_description(std::string_view title) {
  static const Pattern description(R"(^([a-z ]+: \S+\.[a-z]+) - .*)");
  return description.replace(std::string(title), R"(\1)");
}

std::optional<std::string> name_unit(const std::string& /*title*/, std::string_view message) {
  static const Pattern hint(R"(See ['"]systemctl status "?([^'"]+))");
  const auto found = hint.groups(message);
  return found.empty() ? std::nullopt : std::optional("unit failed: " + std::string(found[1]));
}

std::optional<std::string> read_start_job(std::string_view message) {
  static const Pattern waiting(
      R"((?:A start job is running for|Job) (.+?)(?:/start running)? \(\d[^(]*/)");
  if (message.find('(') != std::string_view::npos)
    if (const auto found = waiting.groups(message); !found.empty())
      return "systemd waits for " + std::string(clip(found[1], 100));
  return message.starts_with("[  OK  ]") ? std::optional(std::string()) : std::nullopt;
}

} // namespace

Dialect systemd_dialect() {
  return {.reports = systemd_reports(),
          .tidy_title = without_description,
          .add_detail = name_unit,
          .detail_lines = limits::excerpt_lines,
          // systemd says the same to the console and to the kernel's log.
          .continues = [](const Headline& open,
                          const Headline& next) { return open.title == next.title; },
          .read_wait = read_start_job};
}

} // namespace bootfarm
