#pragma once

#include <map>
#include <mutex>

#include <functional>
#include "host/files.hpp"
#include "host/machines/qemu/config.hpp"

namespace bootfarm {

/// Copies of a machine's images with the shim in them, made once for each set of orders.
class ShimImages {
public:
  /// Throws FaultNotInjectable if the image has no way in.
  QemuConfig with_shim(const QemuConfig& config, const Target& target, const std::string& orders);

private:
  struct Copy {
    ScratchFolder folder;
    std::optional<QemuConfig> config;
  };

  std::mutex mutex_;
  std::map<std::string, Copy> copies_;
};

/// The machine of one run. `lay_disks` comes after the shim, and beneath the bad sectors. Throws
/// FaultNotInjectable.
QemuConfig apply_changes(const QemuConfig& config, const Target& target,
                         const MachineChanges& changes, ShimImages& images,
                         const std::function<void(QemuConfig&)>& lay_disks = {});

} // namespace bootfarm
