#pragma once

#include <sys/types.h>

#include "models/campaign/manifest.hpp"

namespace bootfarm {

HostInfo describe_host();

/// These three respect the process's own limits and those of its cgroups.
unsigned usable_cores();
uint64_t available_memory();
/// Counts processes and threads.
uint64_t available_tasks();

/// The whole machine's load.
double load_average();
double load_per_core();

/// How long the host has been suspended since it started.
Duration time_suspended();
/// The CPU time of this process, without its children.
Duration own_cpu_time();
uint64_t own_resident_bytes();
uint64_t own_descriptors();
struct ThreadTime {
  Duration running;
  /// Ready to run, with no core.
  Duration waiting;
};
/// Of the threads that are still there, with the main thread first.
std::vector<ThreadTime> thread_times_of(pid_t process);

/// How long the process's most hindered thread has waited for a core.
Duration cpu_wait_of(pid_t process);

/// Raises the limit on open files as far as is allowed, and gives it.
uint64_t raise_descriptor_limit();

/// It is short enough to retype, and for JSON readers to keep.
uint64_t random_seed();

/// Gives `wanted` if nothing listens on it, or for 0 any such port. Throws HostError.
uint16_t free_loopback_port(uint16_t wanted);

} // namespace bootfarm
