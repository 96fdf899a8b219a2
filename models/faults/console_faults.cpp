#include "models/faults/fault.hpp"

namespace bootfarm {

FaultType marker_removal_fault() {
  const auto fill = [](Fault& fault, const FaultDefaults& defaults) {
    fault.stage = fault.stage.value_or(defaults.middle_stage);
  };
  const auto action = [](const Fault& fault) -> FaultAction {
    return {.proof = std::string(proof::withheld),
            .withheld_marker = fault.stage,
            .if_never_due = "the marker never came"};
  };
  return {.name = "marker-removal",
          .is_standard = true,
          .options = {"stage"},
          .expected = {FailureClass::missing_marker},
          .remedy = "make that stage's marker match one line only",
          .fill_defaults = fill,
          .action = action};
}

FaultType noise_fault() {
  const auto fill = [](Fault& fault, const FaultDefaults& /*defaults*/) {
    fault.rate = fault.rate > 0 ? fault.rate : 0.01;
  };
  const auto action = [](const Fault& fault) -> FaultAction {
    return {.proof = std::string(proof::noise),
            .noise = fault.rate,
            .if_unproven = "no byte was garbled before the verdict"};
  };
  return {.name = "noise",
          .options = {"stage", "delay", "rate"},
          .fill_defaults = fill,
          .action = action};
}

} // namespace bootfarm
