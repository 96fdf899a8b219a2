#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// OpenWrt's init.
Dialect procd_dialect() {
  using enum FindingKind;
  return {.reports = {
              // procd leaves out the "i" of "is".
              {unit_failed, R"(Instance (\S+?)::\S+ i?s in a crash loop)",
               R"(\1 is in a crash loop)", keep_numbers},
              {emergency, R"(^- failsafe -$|= FAILSAFE MODE active =)",
               "emergency shell: OpenWrt's failsafe mode"},
          }};
}

} // namespace bootfarm
