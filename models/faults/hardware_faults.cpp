#include "models/faults/fault.hpp"
#include "models/limits.hpp"

namespace bootfarm {
namespace {

void default_to_first_stage(Fault& fault, const FaultDefaults& defaults) {
  if (!fault.stage && !fault.delay && defaults.stages > 1)
    fault.stage = 0;
}

} // namespace

FaultType reset_fault() {
  const auto action = [](const Fault& /*fault*/) -> FaultAction {
    return {.proof = std::string(proof::reset), .order = Order::reset};
  };
  return {.name = "reset",
          .options = {"stage", "delay"},
          .needs = &Capabilities::reset,
          .expected = {FailureClass::reboot},
          .remedy = "add a later stage, or a console.settle",
          .fill_defaults = default_to_first_stage,
          .action = action};
}

FaultType freeze_fault() {
  const auto action = [](const Fault& /*fault*/) -> FaultAction {
    return {.proof = std::string(proof::frozen), .order = Order::freeze};
  };
  return {.name = "freeze",
          .options = {"stage", "delay"},
          .needs = &Capabilities::freeze,
          .expected = {FailureClass::timeout},
          .remedy = "add a later stage that the guest has to reach",
          .fill_defaults = default_to_first_stage,
          .action = action};
}

FaultType power_cut_fault() {
  FaultType type = freeze_fault();
  type.name = "power-cut";
  type.needs = &Capabilities::cut_power;
  type.action = [](const Fault& /*fault*/) -> FaultAction {
    return {.proof = std::string(proof::power_cut), .order = Order::cut_power};
  };
  return type;
}

FaultType low_memory_fault() {
  const auto fill = [](Fault& fault, const FaultDefaults& defaults) {
    const uint64_t bytes = fault.memory_bytes > 0 ? fault.memory_bytes : defaults.memory_bytes / 16;
    fault.memory_bytes = std::max<uint64_t>(bytes / limits::mib, 1) * limits::mib;
  };
  const auto action = [](const Fault& fault) -> FaultAction {
    return {.proof = std::string(proof::memory) + std::to_string(fault.memory_bytes),
            .changes = {.memory_bytes = fault.memory_bytes},
            .order = Order::report_memory};
  };
  return {.name = "low-memory",
          .options = {"memory"},
          .needs = &Capabilities::change,
          .fill_defaults = fill,
          .action = action};
}

FaultType disk_error_fault() {
  using enum FailureClass;
  const auto fill = [](Fault& fault, const FaultDefaults& /*defaults*/) {
    fault.disk = std::max<uint64_t>(fault.disk, 1);
  };
  const auto action = [](const Fault& fault) -> FaultAction {
    return {.proof = std::string(proof::io_error),
            .changes = {.bad_disks = {{fault.disk, fault.sector}}},
            .if_never_due = "the guest read no bad sector"};
  };
  return {.name = "disk-error",
          .options = {"disk", "sector"},
          .needs = &Capabilities::change,
          .expected = {panic, timeout, check_failed, missing_marker, forbidden_message},
          .remedy = "add 'I/O error' to console.forbid, or a check that reads that disk",
          .fill_defaults = fill,
          .action = action};
}

} // namespace bootfarm
