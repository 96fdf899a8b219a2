#include "workflows/campaign/admission.hpp"

#include <fmt/core.h>

#include "host/process/spawn.hpp"
#include "host/system.hpp"

namespace bootfarm {
namespace {

constexpr uint64_t own_tasks = 16;

uint64_t own_descriptors_for(size_t campaigns) {
  return 18 + 3 * campaigns;
}

} // namespace

size_t room_for_listening(size_t jobs, const std::vector<OpenCampaign>& campaigns) {
  const auto room = [](uint64_t supply, uint64_t own, uint64_t each) {
    return (supply - std::min(supply, own)) / each;
  };
  // Enough for boots that take a quarter of the time for which they are listened to.
  uint64_t runs = std::min<uint64_t>(
      5 * jobs,
      room(raise_descriptor_limit(), own_descriptors_for(campaigns.size()), Process::descriptors));
  for (const OpenCampaign& campaign : campaigns)
    runs = std::min(runs, room(available_tasks(), own_tasks, campaign.experiment->needs.tasks));
  return runs - std::min<uint64_t>(runs, jobs);
}

size_t admit_jobs(std::optional<size_t> wanted, const std::vector<SharedExperiment>& experiments,
                  Observer& observer) {
  // A board takes no core.
  size_t jobs =
      wanted.value_or(std::max<size_t>(usable_cores(), experiments.at(0)->needs.boards.size()));
  for (const SharedExperiment& experiment : experiments)
    jobs = std::min(jobs, wanted ? experiment->needs.most_jobs : experiment->needs.usual_jobs);
  const auto lower_to = [&](uint64_t supply, uint64_t own, uint64_t each,
                            std::string_view lacking) {
    const uint64_t most = (supply - std::min(supply, own)) / each;
    if (most == 0)
      throw HostError(
          fmt::format("not even one run fits, for lack of {}; raise that limit", lacking));
    if (most < jobs)
      observer.note(fmt::format("-j is lowered from {} to {} for lack of {}", jobs, most, lacking));
    jobs = std::min<uint64_t>(jobs, most);
  };
  lower_to(raise_descriptor_limit(), own_descriptors_for(experiments.size()), Process::descriptors,
           "descriptors (ulimit -n)");
  const uint64_t memory = available_memory();
  uint64_t worst = 0;
  for (const SharedExperiment& experiment : experiments) {
    const Needs& needs = experiment->needs;
    lower_to(available_tasks(), own_tasks, needs.tasks, "processes (ulimit -u, or the cgroup's)");
    lower_to(memory, 16 * limits::mib, needs.least_memory,
             fmt::format("memory ({} MiB are free)", memory / limits::mib));
    worst = std::max(worst, needs.worst_memory);
  }
  if (jobs > 1 && jobs * worst > memory)
    observer.note(
        fmt::format("{} guests could take more than the {} MiB of memory that are free, so runs "
                    "will wait for room",
                    jobs, memory / limits::mib));
  return jobs;
}

} // namespace bootfarm
