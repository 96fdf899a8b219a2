#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/time.hpp"
#include "models/verdict.hpp"

namespace bootfarm {

enum class FaultKind : uint8_t {
  marker_removal,
  pid1_delay,
  panic,
  proc_mount_failure,
  check_failure,
  reset,
  freeze,
  noise,
  low_memory,
  disk_error,
};

template <>
inline constexpr auto names<FaultKind> = spellings("marker-removal", "pid1-delay", "panic",
                                                   "proc-mount-failure", "check-failure", "reset",
                                                   "freeze", "noise", "low-memory", "disk-error");

struct FaultTraits {
  /// In every sensitivity study.
  bool standard = false;
  /// Beside the probability.
  std::vector<std::string_view> options;
  /// Empty if a sound guest may well shrug it off, so that a pass is no blind spot.
  std::vector<FailureClass> expected;
  /// What a profile that misses it needs.
  std::string_view remedy;
};

const FaultTraits& traits_of(FaultKind kind);

struct Fault {
  FaultKind kind{};
  /// Of each run, drawn from its seed.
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
};

/// As --fault takes it.
std::string describe(const Fault& fault, const std::vector<std::string>& stages);

/// The kind of a fault so described.
std::optional<FaultKind> kind_of(std::string_view description);

/// Bit i is set if the run with this seed gets fault i.
unsigned draw_faults(const std::vector<Fault>& faults, uint64_t seed);

/// What became of a fault in a run that drew it.
struct FaultResult {
  size_t fault = 0;
  /// There is proof that it took effect before the verdict.
  bool fired = false;
  Duration at{};
  /// Why not.
  std::string reason;
};

/// The stages whose markers the faults in `drawn` keep from the parser.
std::vector<size_t> removed_markers(const std::vector<Fault>& faults, unsigned drawn);

} // namespace bootfarm
