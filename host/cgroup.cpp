#include "host/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <optional>

#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

/// The number after the word `after`, or else the first. "max" and -1 mean no limit, and are none.
std::optional<uint64_t> number_in(const fs::path& path, std::string_view after = {}) {
  std::ifstream file(path);
  std::string word;
  while (!after.empty() && file >> word && word != after)
    continue;
  return file >> word ? parse_integer(word) : std::nullopt;
}

void lower(uint64_t& left, std::optional<uint64_t> limit, uint64_t used = 0) {
  if (limit)
    left = std::min(left, *limit - std::min(*limit, used));
}

void apply_group(const fs::path& group, CgroupLimits& allowed) {
  const auto lower_cores = [&](std::optional<uint64_t> quota, std::optional<uint64_t> period) {
    if (quota && period > 0U)
      lower(allowed.cores, std::max<uint64_t>(*quota / *period, 1));
  };
  const auto quota = number_in(group / "cpu.max");
  lower_cores(quota, number_in(group / "cpu.max", std::to_string(quota.value_or(0))));
  lower_cores(number_in(group / "cpu.cfs_quota_us"), number_in(group / "cpu.cfs_period_us"));

  // The page cache gives way before anything is killed.
  const auto held = [&](const char* usage, const std::string& prefix) {
    const uint64_t all = number_in(group / usage).value_or(0);
    return all -
           std::min(all,
                    number_in(group / "memory.stat", prefix + "active_file").value_or(0) +
                        number_in(group / "memory.stat", prefix + "inactive_file").value_or(0));
  };
  for (const char* limit : {"memory.max", "memory.high"})
    lower(allowed.memory_bytes, number_in(group / limit), held("memory.current", ""));
  lower(allowed.memory_bytes, number_in(group / "memory.limit_in_bytes"),
        held("memory.usage_in_bytes", "total_"));
  lower(allowed.tasks, number_in(group / "pids.max"),
        number_in(group / "pids.current").value_or(0));
}

} // namespace

CgroupLimits read_cgroup_limits(const fs::path& membership, const fs::path& mount) {
  CgroupLimits allowed;
  std::ifstream lines(membership);
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    // A container may see its own group at the top, and none of the folders on the way.
    fs::path group = mount / controllers;
    apply_group(group, allowed);
    for (const fs::path& step : fs::path(path).relative_path())
      apply_group(group /= step, allowed);
  }
  return allowed;
}

} // namespace bootfarm
