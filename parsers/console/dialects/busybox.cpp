#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// BusyBox's init and login, Buildroot's scripts, and sysvinit.
Dialect busybox_dialect() {
  using enum FindingKind;
  return {
      .signs =
          {{Sign::login_refused,
            R"(^(Login incorrect|Password incorrect|Login timed out|Maximum number of tries exceeded))"}},
      .reports =
          {
              {unit_failed, R"(^Starting ([^:]+): (?:.* )?FAIL$)", R"(service failed: \1)",
               keep_numbers},
              // The same, when the service has printed something in between.
              {unit_failed, "^FAIL$", "service failed", need_cause},
              {unit_failed, R"(^(?:init: )?can't run '([^']+)': )", R"(init can't run \1)",
               keep_numbers},
              {unit_failed, R"(^(?:\[FAIL\] )?Starting ([^:]+?)(?::.*|\.\.\..*) failed!$)",
               R"(service failed: \1)", keep_numbers},
              {unit_failed, R"(^INIT: cannot execute "([^"]+))", R"(init can't run \1)",
               keep_numbers},
              {unit_failed, R"(Id "(\w+)\" respawning too fast)",
               R"(inittab entry \1 is respawning too fast)", keep_numbers},
          },
      .causes = {{R"(^Starting ([^:]+):(?: |$))", R"({}: \1)", keep_numbers}}};
}

} // namespace bootfarm
