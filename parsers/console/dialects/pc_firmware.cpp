#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// SeaBIOS, coreboot and GRUB.
Dialect pc_firmware_dialect() {
  using enum FindingKind;
  return {.signs =
              {
                  // Each prints its banner more than once in a boot.
                  {Sign::firmware, R"(^(?:SeaBIOS|coreboot-))"},
              },
          .reports = {{emergency, R"(^grub rescue>)", "emergency shell of GRUB"}}};
}

} // namespace bootfarm
