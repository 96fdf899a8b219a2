#pragma once

#include <cstdint>

#include "host/files.hpp"

namespace bootfarm {

/// What a process's control groups leave it, by the tightest of each group and its ancestors.
struct CgroupLimits {
  /// A quota's share of a core counts as one.
  uint64_t cores = UINT64_MAX;
  uint64_t memory_bytes = UINT64_MAX;
  uint64_t tasks = UINT64_MAX;
};

/// For cgroups of both versions. `membership` is a process's /proc/PID/cgroup.
CgroupLimits read_cgroup_limits(const fs::path& membership = "/proc/self/cgroup",
                                const fs::path& mount = "/sys/fs/cgroup");

} // namespace bootfarm
