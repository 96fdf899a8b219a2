#include <fmt/core.h>

#include "workflows/campaign/open_campaign.hpp"
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "host/process/spawn.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"

namespace bootfarm {

namespace {

constexpr uint64_t own_tasks = 16;

uint64_t own_descriptors_for(size_t campaigns) {
  return 18 + 2 * campaigns;
}

uint64_t tasks_of_run(const Target& target) {
  // A keeper, a script and the program that it waits for, or QEMU's threads.
  return target.is_command() ? 3 : 4 + target.smp;
}

} // namespace

size_t default_jobs(const Target& target) {
  // A command is likely to drive one board.
  return target.is_command() ? 1 : usable_cores();
}

size_t room_for_listening(size_t jobs, const std::vector<OpenCampaign>& campaigns) {
  const auto room = [](uint64_t supply, uint64_t own, uint64_t each) {
    return (supply - std::min(supply, own)) / each;
  };
  // Enough for boots that take a quarter of the time for which they are listened to.
  uint64_t runs = std::min<uint64_t>(
      5 * jobs,
      room(raise_descriptor_limit(), own_descriptors_for(campaigns.size()), Process::descriptors));
  for (const OpenCampaign& campaign : campaigns)
    runs = std::min(runs, room(available_tasks(), own_tasks,
                               tasks_of_run(campaign.experiment->profile().target)));
  return runs - std::min<uint64_t>(runs, jobs);
}

size_t admit_jobs(const FlagValue& typed, const std::vector<Subject>& subjects) {
  size_t jobs = usable_cores();
  for (const Subject& subject : subjects)
    jobs = std::min(jobs, default_jobs(subject.experiment->profile().target));
  jobs = integer_flag("-j", typed, 1, limits::jobs).value_or(jobs);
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
  lower_to(raise_descriptor_limit(), own_descriptors_for(subjects.size()), Process::descriptors,
           "descriptors (ulimit -n)");
  const uint64_t memory = available_memory();
  uint64_t worst = 0;
  for (const Subject& subject : subjects) {
    const Target& target = subject.experiment->profile().target;
    lower_to(available_tasks(), own_tasks, tasks_of_run(target),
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
