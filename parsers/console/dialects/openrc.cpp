#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

Dialect openrc_dialect() {
  using enum FindingKind;
  return {.reports = {
              {unit_failed, R"(\* ERROR: (\S+) failed to start)", R"(service failed: \1)",
               keep_numbers},
              {unit_failed, R"(supervise-daemon.*: respawned "(?:\S*/)?(\S+)\" too many times)",
               R"(\1 is in a crash loop)", keep_numbers},
              {dependency_failed,
               R"(\* ERROR: (?:cannot start (\S+) as \S+ would not start|(\S+) needs service))",
               R"(dependency failed: \1\2)", keep_numbers},
          }};
}

} // namespace bootfarm
