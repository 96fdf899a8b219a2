#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

Dialect firmware_dialect() {
  return {
      .signs = {
          .firmware =
              R"(^(?:U-Boot (?:SPL )?20\d\d|OpenSBI v|SeaBIOS|coreboot-|Starting kernel \.\.\.))"}};
}

} // namespace bootfarm
