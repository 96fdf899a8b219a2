#include "workflows/campaign/runner.hpp"

#include "host/process/event_loop.hpp"
#include "host/signals.hpp"
#include "host/system.hpp"
#include "workflows/campaign/admission.hpp"

namespace bootfarm {
namespace {

Ending await_ending(Farm& farm, const std::vector<OpenCampaign>& campaigns, Observer& observer,
                    bool is_trial) {
  std::vector<LiveConsoleServer> servers;
  for (size_t i = 0; i < campaigns.size() && !is_trial; ++i)
    servers.emplace_back(campaigns[i].writer.folder());
  while (true) {
    // This comes first, since a hunt's steps may each be over within one wait.
    if (is_stop_requested())
      farm.stop(StopReason::interrupted);
    else if (!is_trial && observer.is_out_of_time())
      farm.stop(StopReason::time_limit);
    if (auto ending = farm.wait(100ms))
      return std::move(*ending);
    for (size_t i = 0; i < servers.size(); ++i)
      servers[i].serve([&](const ConsoleQuestion& question) { return farm.console(i, question); });
    observer.on_progress([&] { return farm.figures(); });
  }
}

/// The farm's CPU time since the last call.
Duration charge_cpu() {
  static Duration charged{};
  const Duration before = std::exchange(charged, own_cpu_time());
  return charged - before;
}

} // namespace

Ending run_campaigns(std::vector<OpenCampaign>& campaigns, size_t jobs, Observer& observer,
                     bool is_trial) {
  using Clock = std::chrono::steady_clock;
  catch_stop_signals();
  auto loop = std::make_unique<EventLoop>();
  DiskStore store;
  FarmSetup setup{{},
                  jobs,
                  loop.get(),
                  &store,
                  available_memory(),
                  is_stop_requested,
                  room_for_listening(jobs, campaigns)};
  for (OpenCampaign& campaign : campaigns) {
    const Manifest& manifest = campaign.writer.manifest();
    setup.campaigns.push_back({campaign.experiment, manifest.plan, manifest.seed, campaign.figures,
                               manifest.keeps_disks});
    store.add_campaign(campaign.writer, campaign.experiment->watch);
  }
  observer.on_start(campaigns, is_trial);
  const auto start = Clock::now();
  Farm farm(std::move(setup));
  Ending ending = await_ending(farm, campaigns, observer, is_trial);
  for (const std::string& warning : store.shut_down())
    observer.note("warning: " + warning);
  loop.reset();
  auto figures = farm.figures();
  const Duration cpu = is_trial ? Duration{} : charge_cpu();
  for (size_t index = 0; index < campaigns.size(); ++index) {
    const bool is_given_up = ending.given_up.contains(index);
    const StopRecord stop{is_given_up ? StopReason::host_error : ending.reason,
                          campaigns[index].figures.tally.elapsed() + (Clock::now() - start),
                          cpu / campaigns.size(),
                          is_given_up ? ending.given_up[index] : ending.message,
                          figures.empty() ? 0 : figures[index].tally.progress().furthest};
    try {
      campaigns[index].writer.append(stop);
      if (!figures.empty())
        figures[index].add(stop);
    } catch (const HostError& error) {
      ending.given_up.emplace(index, error.what());
    }
  }
  // Whatever is in such a folder now is another job's, and so is its verdict.
  for (const OpenCampaign& campaign : campaigns)
    campaign.writer.require_in_place();
  for (const auto& [index, why] : ending.given_up) {
    ending.reason = StopReason::host_error;
    ending.message += (ending.message.empty() ? "" : "\n") + why;
  }
  observer.on_end(figures);
  return ending;
}

void throw_unless_finished(const Ending& ending) {
  if (ending.reason == StopReason::interrupted)
    throw Interrupted();
  if (ending.reason == StopReason::host_error)
    throw HostError(ending.message);
}

} // namespace bootfarm
