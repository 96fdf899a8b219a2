#pragma once

#include <climits>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "models/time.hpp"

namespace bootfarm {

/// What a machine can do. Nobody asks what kind it is.
struct Capabilities {
  bool reset = false;
  /// Its power can be cut, and it can be started again on the same disks.
  bool cut_power = false;
  bool freeze = false;
  /// Its disks are files, which can be recorded and kept.
  bool record_disks = false;
  /// It takes `MachineChanges`.
  bool change = false;
  bool send_sysrq = false;
  bool locate_cpus = false;
  bool debug = false;
  /// A run may start while the one before is still listened to. On a board it would cut the power.
  bool overlap_runs = false;
  /// The fingerprint covers all that it boots, which a script may find in its environment.
  bool list_inputs = false;
};

/// What one run takes of the host. The supervisor leases it.
struct Needs {
  /// With a guest that uses all of its memory, and with a small one.
  uint64_t worst_memory = 0;
  uint64_t least_memory = 0;
  /// Processes and threads.
  uint64_t tasks = 0;
  /// How many runs it takes at a time: unless -j says otherwise, and at the most.
  size_t usual_jobs = SIZE_MAX;
  size_t most_jobs = SIZE_MAX;
  /// If there are any, a run takes one of them. Campaigns that name one port share that board.
  struct Board {
    std::string name;
    std::string port;
  };
  std::vector<Board> boards;
  /// Errors of one run, where fewer than the usual tries are wanted.
  unsigned most_errors = UINT_MAX;
};

/// How one run's machine differs from the profile's.
struct MachineChanges {
  struct BadDisk {
    /// The drive's number, from 1.
    uint64_t disk = 0;
    /// The one sector that cannot be read, if not all are bad.
    std::optional<uint64_t> sector;
  };

  /// What the shim does before the real init starts, an order a line.
  std::string shim_orders;
  /// Zero leaves the profile's.
  uint64_t memory_bytes = 0;
  std::vector<BadDisk> bad_disks;
  /// What each request to a disk takes longer.
  Duration disk_delay{};
  /// The CPU runs at 2 to this power of its usual speed.
  int speed_doublings = 0;
  /// A bug in the program that the launch names: new bytes, by their address in its ELF file.
  std::map<uint64_t, std::string> patches;

  bool changes_hardware() const { return memory_bytes > 0 || !bad_disks.empty(); }
  bool any() const {
    return !shim_orders.empty() || changes_hardware() || disk_delay > 0s || speed_doublings != 0;
  }

  void add(const MachineChanges& other) {
    shim_orders += other.shim_orders;
    memory_bytes = other.memory_bytes > 0 ? other.memory_bytes : memory_bytes;
    bad_disks.insert(bad_disks.end(), other.bad_disks.begin(), other.bad_disks.end());
    disk_delay += other.disk_delay;
    speed_doublings += other.speed_doublings;
  }
};

/// What a running machine may be told to do. It answers in the stream.
enum class Order : uint8_t {
  /// As a fault, which only the console may give away.
  reset,
  freeze,
  report_memory,
  locate_cpus,
  /// The power stays off.
  cut_power,
  /// These two are planned, and the stream tells where the next boot begins.
  restart,
  power_cycle,
};

} // namespace bootfarm
