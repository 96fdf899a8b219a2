#pragma once

#include "host/files.hpp"
#include "host/machines/qemu/config.hpp"

namespace bootfarm {

/// Makes `shim` run as PID 1 before the real init, with these orders, and with every line that the
/// kernel prints left as it was. The user's images are only read: changed copies go into `folder`.
/// Throws FaultNotInjectable if there is no way in.
void install_shim(QemuConfig& qemu, const fs::path& shim, const std::string& orders,
                  const fs::path& folder);

} // namespace bootfarm
