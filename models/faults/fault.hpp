#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/machine.hpp"
#include "models/time.hpp"
#include "models/verdict.hpp"

namespace bootfarm {

struct FaultType;

struct Fault {
  const FaultType* type = nullptr;
  /// Its place among the profile's faults.
  size_t place = 0;
  /// The chance that a run gets it, drawn from the run's seed.
  double probability = 1;
  /// It fires once this stage is reached. For marker-removal, whose marker is withheld.
  std::optional<size_t> stage;
  /// From that stage, or from launch. For pid1-delay, how long PID 1 is held.
  std::optional<Duration> delay;
  /// For check-failure: what is broken in the guest.
  std::string path;
  /// For noise: the share of bytes that is garbled.
  double rate = 0;
  uint64_t memory_bytes = 0;
  /// For disk-error: the drive, from 1, and the one sector that is bad, if not all are.
  uint64_t disk = 0;
  std::optional<uint64_t> sector;
  /// For program-delay: the program's name, and which of its starts is held, from 1.
  std::string program;
  uint64_t start = 1;
  /// For cpu-speed.
  double factor = 0;
};

/// What the parser passes on as proof, beside the shim's receipts.
namespace proof {
constexpr std::string_view withheld = "marker withheld";
constexpr std::string_view crash = "sysrq crash";
constexpr std::string_view reset = "reset by the host";
constexpr std::string_view frozen = "frozen";
constexpr std::string_view power_cut = "power cut";
constexpr std::string_view noise = "noise";
constexpr std::string_view io_error = "I/O error";
/// The number of bytes follows.
constexpr std::string_view memory = "memory ";
} // namespace proof

/// How a fault is brought about.
struct FaultAction {
  static constexpr std::string_view too_late = "the run had its verdict first";

  /// What shows that it took effect. Without one, that QEMU has started is proof enough.
  std::string proof;
  MachineChanges changes;
  /// The stage whose marker the parser does not get.
  std::optional<size_t> withheld_marker;
  /// These three are sent when the fault is due. SysRq keys are repeated until there is proof.
  std::optional<Order> order;
  std::string sysrq;
  double noise = 0;
  /// A legal change of timing moves each deadline: by so much, and then by this factor.
  Duration extends_by{};
  double stretches_by = 1;
  /// The shim holds init until it gets Enter, which comes just past the deadline.
  bool awaits_release = false;
  /// Why there is no proof: if it never fell due, and if it did.
  std::string_view if_never_due = "the run ended before the fault was due";
  std::string_view if_unproven = too_late;

  bool is_timed() const { return order || !sysrq.empty() || noise > 0; }
  bool uses_shim() const { return !changes.shim_orders.empty(); }
};

/// What a profile offers to a fault that leaves options out.
struct FaultDefaults {
  size_t stages = 0;
  size_t middle_stage = 0;
  std::string checked_path;
  uint64_t memory_bytes = 0;
};

/// A kind of fault.
struct FaultType {
  std::string_view name;
  /// Every sensitivity study tries it.
  bool is_standard = false;
  /// Its options, beside the probability.
  std::vector<std::string_view> options;
  /// Those of them that have no default.
  std::vector<std::string_view> required;
  /// Null if any machine takes it.
  bool Capabilities::* needs = nullptr;
  /// Empty if a sound guest may well shrug it off, so that a pass is no blind spot.
  std::vector<FailureClass> expected;
  /// What a profile that misses it needs.
  std::string_view remedy;
  void (*fill_defaults)(Fault&, const FaultDefaults&) = nullptr;
  FaultAction (*action)(const Fault&) = nullptr;
  /// Changes the options so that it works on an image that does not take the shim.
  void (*avoid_shim)(Fault&, size_t stages) = nullptr;
};

const std::vector<FaultType>& fault_types();
std::vector<std::string_view> fault_names();
/// Goes by a name, or by a description that starts with one. Null if there is none.
const FaultType* find_fault_type(std::string_view description);

inline FaultAction action_of(const Fault& fault) {
  return fault.type->action(fault);
}

/// The fault as --fault takes it.
std::string describe(const Fault& fault, const std::vector<std::string>& stages);

/// What became of a fault in a run that drew it.
struct FaultResult {
  size_t fault = 0;
  /// There is proof that it took effect before the verdict.
  bool fired = false;
  Duration at{};
  /// Why it did not fire.
  std::string reason;
};

} // namespace bootfarm
