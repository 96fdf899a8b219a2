#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {
namespace {

std::optional<std::string> read_start_job(std::string_view message) {
  static const Pattern waiting(
      R"((?:A start job is running for|Job) (.+?)(?:/start running)? \(\d[^(]*/)");
  if (message.find('(') != std::string_view::npos)
    if (const auto found = waiting.groups(message); !found.empty())
      return "systemd waits for " + std::string(clip(found[1], 100));
  return message.starts_with("[  OK  ]") ? std::optional(std::string()) : std::nullopt;
}

std::optional<size_t> find_status_line(std::string_view line) {
  static const Pattern status(
      R"((?:\[(?:  OK  |FAILED|DEPEND| TIME |ASSERT| SKIP )\] [A-Z]| {9}(?:Start|Stopp|Mount)ing ))");
  const auto found = status.find(line, {0, line.size()});
  return found ? std::optional(found->begin) : std::nullopt;
}

} // namespace

/// The status lines that systemd writes to the console.
Dialect systemd_dialect() {
  using enum FindingKind;
  return {
      .signs = {{Sign::systemd,
                 R"(^\[  OK  \] (?:Started|Reached target|Listening on|Created slice) )"}},
      .reports =
          {
              // The name keeps its numbers, since getty@tty1 and getty@tty2 are different units.
              {unit_failed,
               R"(\[FAILED\] Failed to (?:start|mount|listen on|activate swap|activate|set up automount|set up) (?:(\S+\.[a-z]+) - .*|(.+?)\.?\s*$))",
               R"(unit failed: \1\2)", seek_detail | keep_numbers},
              {unit_failed,
               R"(\[ TIME \] Timed out (?:waiting for device|starting|mounting|activating swap) (?:(\S+\.[a-z]+) - .*|(.+?)\.?\s*$))",
               R"(unit failed: \1\2)", keep_numbers},
              {unit_failed,
               R"(\[ASSERT\] Assertion failed for (?:(\S+\.[a-z]+) - .*|(.+?)\.?\s*$))",
               R"(assertion failed: \1\2)", keep_numbers},
              {unit_failed, R"(\[!!!!!!\] (.+?)\.?\s*$)", R"(unit failed: \1)", keep_numbers},
              {unit_failed,
               R"(\[  !!  \] ((?:Forcibly rebooting|Rebooting immediately|Rebooting): .*(?:failed|timed out)))",
               R"(\1)", keep_numbers},
              {dependency_failed,
               R"(\[DEPEND\] Dependency failed for (?:(\S+\.[a-z]+) - .*|(.+?)\.?\s*$))",
               R"(dependency failed: \1\2)", keep_numbers},
              {ordering_cycle,
               R"(\[ SKIP \] Ordering cycle found, skipping (?:(\S+\.[a-z]+) - .*|(.+?)\.?\s*$))",
               R"(ordering cycle: \1\2)", keep_numbers},
              {emergency,
               R"((?:You are in|Welcome to|Entering) emergency mode|Reached target (?:emergency\.target|Emergency Mode)|Started (?:emergency\.service|Emergency Shell))",
               "emergency mode: emergency.target"},
              {emergency,
               R"((?:You are in|Welcome to) rescue mode|Reached target (?:rescue\.target|Rescue Mode)|Started (?:rescue\.service|Rescue Shell))",
               "rescue mode: rescue.target"},
              {emergency,
               R"(^(?:Give root password|Press Enter) for (?:system )?maintenance|^Cannot open access to console, the root account is locked)",
               "maintenance shell", aftermath},
          },
      .details = {{R"(See ['"]systemctl status "?([^'"]+))", R"(unit failed: \1)",
                   keep_numbers | last_detail}},
      .detail_lines = limits::excerpt_lines,
      .read_wait = read_start_job,
      .find_status = find_status_line};
}

} // namespace bootfarm
