// Legal changes of a machine's speed, which a sound image survives.

#include "models/faults/fault.hpp"

#include <cmath>

namespace bootfarm {

FaultType disk_delay_fault() {
  const auto action = [](const Fault& fault) -> FaultAction {
    // At worst, a boot is all requests, of which each took this long before.
    constexpr Duration quickest_request = 250us;
    const Duration delay = fault.delay.value();
    return {.changes = {.disk_delay = delay},
            .stretches_by = 1 + to_seconds(delay) / to_seconds(quickest_request)};
  };
  return {.name = "disk-delay",
          .options = {"delay"},
          .required = {"delay"},
          .needs = &Capabilities::change,
          .action = action};
}

FaultType cpu_speed_fault() {
  // An instruction's time is a power of two.
  const auto fill = [](Fault& fault, const FaultDefaults& /*defaults*/) {
    fault.factor = std::exp2(fault.factor < 1 ? std::floor(std::log2(fault.factor))
                                              : std::ceil(std::log2(fault.factor)));
  };
  const auto action = [](const Fault& fault) -> FaultAction {
    return {.changes = {.speed_doublings = std::ilogb(fault.factor)},
            .stretches_by = std::max(1.0, 1 / fault.factor)};
  };
  return {.name = "cpu-speed",
          .options = {"factor"},
          .required = {"factor"},
          .needs = &Capabilities::change,
          .fill_defaults = fill,
          .action = action};
}

} // namespace bootfarm
