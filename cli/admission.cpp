#include <fmt/core.h>

#include "cli/campaigns.hpp"
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "host/process/spawn.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"

namespace bootfarm {

size_t admit_jobs(const Typed& typed, const std::vector<Subject>& subjects) {
  size_t jobs = integer_flag("-j", typed, 1, limits::jobs).value_or(usable_cores());
  const auto lower_to = [&](uint64_t supply, uint64_t own, uint64_t each,
                            std::string_view lacking) {
    const uint64_t most = (supply - std::min(supply, own)) / each;
    if (most == 0)
      throw HostError(
          fmt::format("not even one run fits, for lack of {}; raise that limit", lacking));
    if (most < jobs)
      say(fmt::format("-j is lowered from {} to {} for lack of {}", jobs, most, lacking));
    jobs = std::min<uint64_t>(jobs, most);
  };
  lower_to(raise_descriptor_limit(), 18 + 2 * subjects.size(), Process::descriptors,
           "descriptors (ulimit -n)");
  const uint64_t memory = available_memory();
  uint64_t worst = 0;
  for (const Subject& subject : subjects) {
    const Target& target = subject.experiment->profile().target;
    // A script and the program that it waits for, or QEMU's threads.
    lower_to(available_tasks(), 16, target.is_command() ? 2 : 4 + target.smp,
             "processes (ulimit -u, or the cgroup's)");
    lower_to(memory, 16 * limits::mib, target.least_memory(),
             fmt::format("memory ({} MiB are free)", memory / limits::mib));
    worst = std::max(worst, target.worst_memory());
  }
  if (jobs > 1 && jobs * worst > memory)
    say(
        fmt::format("{} guests could take more than the {} MiB of memory that are free, so runs "
                    "will wait for room",
                    jobs, memory / limits::mib));
  return jobs;
}

} // namespace bootfarm
