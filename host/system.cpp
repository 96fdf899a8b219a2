#include "host/system.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <utility>

#include <fmt/core.h>
#include <asio/ip/tcp.hpp>

#include "host/cgroup.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

/// The value of a "key: value" line.
std::string proc_field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    if (line.starts_with(key))
      return std::string(trim(line.substr(line.find(':') + 1)));
  return {};
}

uint64_t memory_field(std::string_view key, const char* path = "/proc/meminfo") {
  return std::strtoull(proc_field(path, key).c_str(), nullptr, 10) * limits::kib;
}

Duration read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec);
}

} // namespace

HostInfo describe_host() {
  utsname system{};
  uname(&system);
  return {system.nodename,
          fmt::format("{} {} {}", system.sysname, system.release, system.machine),
          proc_field("/proc/cpuinfo", "model name"),
          usable_cores(),
          memory_field("MemTotal"),
          load_average()};
}

unsigned usable_cores() {
  static const auto cores = [] {
    cpu_set_t allowed;
    const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return static_cast<unsigned>(std::min<uint64_t>(count, read_cgroup_limits().cores));
  }();
  return cores;
}

uint64_t available_memory() {
  return std::min(memory_field("MemAvailable"), read_cgroup_limits().memory_bytes);
}

uint64_t available_tasks() {
  rlimit limit{};
  getrlimit(RLIMIT_NPROC, &limit);
  // The kernel does not hold root to it.
  return std::min<uint64_t>(getuid() == 0 ? UINT64_MAX : limit.rlim_cur,
                            read_cgroup_limits().tasks);
}

double load_per_core() {
  static const auto cores = static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  return load_average() / cores;
}

double load_average() {
  double load = 0;
  getloadavg(&load, 1);
  return load;
}

Duration time_suspended() {
  return read_clock(CLOCK_BOOTTIME) - read_clock(CLOCK_MONOTONIC);
}

Duration own_cpu_time() {
  return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

uint64_t own_resident_bytes() {
  return memory_field("VmRSS", "/proc/self/status");
}

uint64_t own_descriptors() {
  std::error_code unknown;
  return static_cast<uint64_t>(std::distance(fs::directory_iterator("/proc/self/fd", unknown), {}));
}

std::vector<ThreadTime> thread_times_of(pid_t process) {
  std::vector<ThreadTime> threads;
  std::error_code gone;
  for (fs::directory_iterator task(fmt::format("/proc/{}/task", process), gone);
       task != fs::directory_iterator(); task.increment(gone)) {
    int64_t running_ns = 0;
    int64_t waiting_ns = 0;
    if (std::ifstream(task->path() / "schedstat") >> running_ns >> waiting_ns)
      threads.push_back({Duration(running_ns), Duration(waiting_ns)});
  }
  return threads;
}

Duration cpu_wait_of(pid_t process) {
  Duration longest{};
  for (const ThreadTime& thread : thread_times_of(process))
    longest = std::max(longest, thread.waiting);
  return longest;
}

uint64_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

uint64_t random_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>(1, 999'999'999'999)(entropy);
}

uint16_t free_loopback_port(uint16_t wanted) try {
  asio::io_context io;
  return asio::ip::tcp::acceptor(io, {asio::ip::address_v4::loopback(), wanted})
      .local_endpoint()
      .port();
} catch (const std::system_error& error) {
  throw HostError(fmt::format("cannot listen on 127.0.0.1:{}: {}", wanted, error.code().message()));
}

} // namespace bootfarm
