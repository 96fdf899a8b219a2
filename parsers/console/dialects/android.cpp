#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

Dialect android_dialect() {
  using enum FindingKind;
  return {
      .reports = {
          {unit_failed,
           R"((critical process|process with updatable components|updatable process) '(\S+)' exited \d+ times)",
           R"(\1 \2 is in a crash loop)", keep_numbers},
          {unit_failed,
           R"(init: (Service .*'reboot_on_failure' option.* failed|Failed to mount required partitions early))",
           R"(\1)"},
          {crash, R"(InitFatalReboot: signal (\d+))", R"(InitFatalReboot: signal \1)",
           keep_numbers},
          // Init stops services with 9 and 15.
          {crash,
           R"(init: Service '(\S+)' \(pid \d+\) (?:received|killed by) signal ([4678]|11|31)\b)",
           R"(service \1 received signal \2)", keep_numbers},
          {crash,
           R"(Fatal signal \d+ \((SIG(?:SEGV|ABRT|BUS|ILL|FPE|SYS|TRAP))\).*(?:pid|tid|thread) \d+ \((.*)\))",
           R"(Fatal signal \1 in \2)"},
          {crash, R"(\*\*\* (FATAL EXCEPTION IN SYSTEM PROCESS))", R"(\1)"},
      }};
}

} // namespace bootfarm
