#include "host/cgroup.hpp"
#include "models/campaign/leases.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

CgroupLimits limits_of(const std::string& membership,
                       const std::map<std::string, std::string>& files) {
  const ScratchFolder mount;
  replace_file(mount.path() / "membership", membership);
  for (const auto& [name, text] : files) {
    fs::create_directories((mount.path() / name).parent_path());
    replace_file(mount.path() / name, text);
  }
  return read_cgroup_limits(mount.path() / "membership", mount.path());
}

TEST_CASE("the tightest of a cgroup and its ancestors counts, and the page cache does not") {
  const CgroupLimits allowed = limits_of(
      "0::/ci/job:1\n", {{"ci/cpu.max", "350000 100000\n"},
                         {"ci/memory.max", "1000\n"},
                         {"ci/memory.current", "900\n"},
                         {"ci/memory.stat", "anon 300\ninactive_file 500\nactive_file 100\n"},
                         {"ci/job:1/cpu.max", "max 100000\n"},
                         {"ci/job:1/memory.max", "5000\n"},
                         {"ci/job:1/pids.max", "64\n"},
                         {"ci/job:1/pids.current", "4\n"}});
  CHECK(allowed.cores == 3);
  CHECK(allowed.memory_bytes == 700);
  CHECK(allowed.tasks == 60);
}

TEST_CASE("a container on cgroups of version 1 sees its own group at the top") {
  const CgroupLimits allowed =
      limits_of("4:memory:/docker/f00\n2:cpu,cpuacct:/docker/f00\n1:pids:/\n",
                {{"cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                 {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                 {"memory/memory.limit_in_bytes", "1000\n"},
                 {"memory/memory.usage_in_bytes", "400\n"},
                 {"memory/memory.stat", "inactive_file 1\ntotal_inactive_file 100\n"},
                 {"pids/pids.max", "max\n"}});
  CHECK(allowed.cores == 1);
  CHECK(allowed.memory_bytes == 700);
  CHECK(allowed.tasks == UINT64_MAX);
}

TEST_CASE("a machine with one place is leased to one run at a time") {
  Leases leases(1000);
  leases.add_campaign({.most_jobs = 1});
  leases.acquire(0);
  CHECK_FALSE(leases.has_room());
  leases.release(0, 0, true);
  CHECK(leases.has_room());
}

TEST_CASE("runs count at their worst until one has passed") {
  Leases budget(1000);
  budget.add_campaign({.worst_memory = 400});
  const auto filled = [&] {
    while (budget.has_room())
      budget.acquire(0);
    return budget.runs(0);
  };
  CHECK(filled() == 2);
  // One that died early tells nothing of a whole boot.
  budget.release(0, 10, false);
  CHECK(filled() == 2);
  budget.release(0, 100, true);
  CHECK(filled() == 9);
  for (int run = 0; run < 9; ++run)
    budget.release(0, 2000, true);
  CHECK(filled() == 1);
}

} // namespace
} // namespace bootfarm
