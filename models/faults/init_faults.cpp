#include <fmt/core.h>

#include "models/faults/fault.hpp"

namespace bootfarm {
namespace {

/// The shim stands in for init, and carries the order out before the real one starts.
FaultAction by_shim(const Fault& fault, std::string_view order, std::string_view value = {}) {
  return {.proof = fmt::format("{} fired", fault.place),
          .changes = {fmt::format("{} {} {}\n", fault.place, order, value)},
          .if_never_due = "the boot did not get to the shim, which stands in for init"};
}

FaultAction hold_init(const Fault& fault) {
  const auto ms = std::chrono::ceil<std::chrono::milliseconds>(fault.delay.value_or(0s)).count();
  FaultAction action = by_shim(fault, "hold", fault.delay ? std::to_string(ms) : "");
  action.awaits_release = !fault.delay;
  return action;
}

FaultAction cause_panic(const Fault& fault) {
  if (!fault.stage && !fault.delay)
    return by_shim(fault, "exit");
  return {.proof = std::string(proof::crash),
          .sysrq = "c",
          .if_unproven =
              "the kernel did not answer SysRq before the verdict; it needs MAGIC_SYSRQ_SERIAL"};
}

/// It fires from the last stage but one, since SysRq must not be typed at a boot loader.
void panic_by_sysrq(Fault& fault, size_t stages) {
  if (stages > 1)
    fault.stage = stages - 2;
  fault.delay = 0s;
}

} // namespace

FaultType pid1_delay_fault() {
  return {.name = "pid1-delay",
          .is_standard = true,
          .options = {"delay"},
          .needs = &Capabilities::change,
          .expected = {FailureClass::timeout},
          .remedy = "add a stage that only a program can reach, or shorten its deadline",
          .action = hold_init};
}

FaultType program_delay_fault() {
  const auto action = [](const Fault& fault) {
    const Duration delay = fault.delay.value();
    FaultAction held =
        by_shim(fault, "delay",
                fmt::format("{} {} {}", std::chrono::ceil<std::chrono::milliseconds>(delay).count(),
                            fault.start, fault.program));
    held.extends_by = delay;
    held.if_never_due = "that program did not start; the fault program-list shows those that do";
    return held;
  };
  return {.name = "program-delay",
          .options = {"program", "delay", "start"},
          .required = {"program", "delay"},
          .needs = &Capabilities::change,
          .action = action};
}

FaultType program_list_fault() {
  const auto action = [](const Fault& fault) {
    FaultAction listed = by_shim(fault, "list");
    // Each start and end is a line on the console.
    listed.stretches_by = 2;
    return listed;
  };
  return {.name = "program-list", .needs = &Capabilities::change, .action = action};
}

FaultType panic_fault() {
  return {.name = "panic",
          .is_standard = true,
          .options = {"stage", "delay"},
          .needs = &Capabilities::send_sysrq,
          .expected = {FailureClass::panic},
          .remedy = "add a last stage that only a program can reach, such as the login prompt",
          .action = cause_panic,
          .avoid_shim = panic_by_sysrq};
}

FaultType proc_mount_fault() {
  return {.name = "proc-mount-failure",
          .is_standard = true,
          .needs = &Capabilities::change,
          .expected = {FailureClass::check_failed, FailureClass::missing_marker},
          .remedy =
              "add a check that reads /proc, such as proc = \"test -r /proc/version\" under "
              "[checks.commands], or count the image's own TAP result for it under [checks]",
          .action = [](const Fault& fault) { return by_shim(fault, "block-proc"); }};
}

FaultType check_fault() {
  return {.name = "check-failure",
          .is_standard = true,
          .options = {"path"},
          .needs = &Capabilities::change,
          .expected = {FailureClass::check_failed},
          .remedy =
              "add a check that reads or writes the broken path under [checks.commands], or add "
              "[checks] so that the image's own TAP results count",
          .fill_defaults =
              [](Fault& fault, const FaultDefaults& defaults) {
                fault.path = fault.path.empty() ? defaults.checked_path : fault.path;
              },
          .action = [](const Fault& fault) { return by_shim(fault, "spoil", fault.path); }};
}

} // namespace bootfarm
