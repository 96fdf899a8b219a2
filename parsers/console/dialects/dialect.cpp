#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

// Each has its definition in a file of this folder.
Dialect linux_dialect(), systemd_dialect(), firmware_dialect();

const std::vector<Dialect>& dialects() {
  static const std::vector all{linux_dialect(), systemd_dialect(), firmware_dialect()};
  return all;
}

} // namespace bootfarm
