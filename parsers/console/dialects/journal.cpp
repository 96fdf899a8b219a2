#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// What systemd logs, through its journal or through the kernel.
Dialect journal_dialect() {
  using enum FindingKind;
  return {
      .signs =
          {
              {Sign::separator, R"(^-- Boot [0-9a-f]{32} --$|-- Reboot --$)"},
              {Sign::systemd, R"(\bsystemd\[1\]: )"},
              // Until the journal is up, systemd logs through the kernel, so only a late line is
              // proof.
              {Sign::services_shown,
               R"(\bsystemd\[1\]: (?:Startup finished|Reached target (?:basic\.target|Basic System|multi-user\.target|Multi-User)))"},
              {Sign::services_shown,
               R"(Kernel command line:.*\bsystemd\.(?:journald\.forward_to_console(?:=(?:1|y|t|on)| |$)|log_target=console))"},
              {Sign::services_shown, R"(^\d+ loaded units listed|bootfarm-check:0:0:)"},
          },
      .reports = {
          {unit_failed, R"((?:systemd\[1\]: |^)(\S+\.[a-z]+): Failed with result)",
           R"(unit failed: \1)", keep_numbers},
          {unit_failed, R"(systemd\[1\]: Unit (\S+) entered failed state)", R"(unit failed: \1)",
           keep_numbers},
          {unit_failed,
           R"(systemd\[1\]: (\S+): Main process exited, code=(?:dumped|killed, status=\d+/(?:SEGV|ABRT|BUS|ILL|FPE)))",
           R"(unit failed: \1)", keep_numbers | replaces_signal},
          {unit_failed, R"(systemd\[1\]: (?:\S+: )?Job (\S+)/start timed out)",
           R"(unit failed: \1)", keep_numbers},
          // As `systemctl --failed` lists it.
          {unit_failed, R"(^(?:\S{1,3} | +)?(\S+\.[a-z]+) +[a-z-]+ +failed +failed\b)",
           R"(unit failed: \1)", keep_numbers},
          {unit_failed,
           R"(systemd\[1\]: (?:Failed to (?:start|mount|listen on|activate swap|set up automount)|Timed out (?:waiting for device|starting|mounting|activating swap)) (\S+\.[a-z]+)(?: - .*|\.)?$)",
           R"(unit failed: \1)", keep_numbers},
          // With only its description, the line would give a unit a second signature.
          {unit_failed,
           R"(systemd\[1\]: (?:Failed to (?:start|mount|listen on|activate swap|set up automount)|Timed out (?:waiting for device|starting|mounting|activating swap)) ((?:LSB: |SYSV: )?[^:]+)\.$)",
           R"(unit failed: \1)", keep_numbers | aftermath},
          {unit_failed, R"(systemd\[1\]: Assertion failed for (?:(\S+\.[a-z]+) - .*|(.+?)\.?$))",
           R"(assertion failed: \1\2)", keep_numbers},
          {dependency_failed,
           R"(systemd\[1\]: Dependency failed for (?:(\S+\.[a-z]+) - .*|(.+?)\.?\s*$))",
           R"(dependency failed: \1\2)", keep_numbers},
          {ordering_cycle, R"(Job (\S+)/\w+ deleted to break ordering cycle)",
           R"(ordering cycle: \1)", keep_numbers},
          {crash, R"((?:systemd\[1\]: |^)(Caught <[A-Z]+>))", R"(systemd: \1)"},
          {crash, R"(systemd\[1\]: (Assertion '.*' failed) at )", R"(systemd: \1)"},
          {crash, R"((?:systemd\[1\]: |^)Freezing execution)", "systemd: Freezing execution",
           aftermath},
          {crash, R"(Process \d+ \((.+?)\) of user \d+ (?:dumped core|terminated abnormally))",
           R"(\1 dumped core)", keep_numbers | aftermath},
      }};
}

} // namespace bootfarm
