#include "actors/farm.hpp"

#include <future>

#include <caf/all.hpp>

#include "actors/protocol.hpp"
#include "host/system.hpp"

namespace bootfarm {
namespace {

std::vector<LiveFigures> figures_of(const std::vector<ActiveCampaign>& campaigns) {
  std::vector<LiveFigures> figures;
  figures.reserve(campaigns.size());
  for (const ActiveCampaign& campaign : campaigns)
    figures.push_back(campaign.figures);
  return figures;
}

} // namespace

struct Farm::State {
  struct Config : caf::actor_system_config {
    explicit Config(size_t jobs) {
      // Work stealing polls, which burns a fifth of a core at this rate of messages.
      set("scheduler.policy", caf::atom("sharing"));
      // Each hop wakes another worker if there is one, so few runs are served cheapest by one.
      set("scheduler.max-threads", std::clamp<size_t>(jobs / 8, 1, std::min(usable_cores(), 8U)));
      // A flooding console takes turns with the others.
      set("scheduler.max-throughput", 2);
      set("logger.verbosity", caf::atom("quiet"));
    }
  };

  explicit State(FarmSetup setup)
      : config(setup.jobs),
        aggregator(spawn_aggregator(system, figures_of(setup.campaigns))),
        supervisor(spawn_supervisor(system, std::move(setup), aggregator,
                                    [this](Ending how) { promise.set_value(std::move(how)); })) {}

  std::promise<Ending> promise;
  std::shared_future<Ending> ending = promise.get_future();
  Config config;
  caf::actor_system system{config};
  AggregatorActor aggregator;
  SupervisorActor supervisor;
};

Farm::Farm(FarmSetup setup) : state_(std::make_unique<State>(std::move(setup))) {}

Farm::~Farm() {
  caf::anon_send_exit(state_->supervisor, caf::exit_reason::user_shutdown);
  caf::anon_send_exit(state_->aggregator, caf::exit_reason::user_shutdown);
}

void Farm::stop(StopReason reason) {
  caf::anon_send(state_->supervisor, Ending{reason, {}});
}

std::optional<Ending> Farm::wait(Duration patience) {
  if (state_->ending.wait_for(patience) != std::future_status::ready)
    return std::nullopt;
  return state_->ending.get();
}

std::vector<LiveFigures> Farm::figures() {
  std::vector<LiveFigures> result;
  const caf::scoped_actor self(state_->system);
  self->request(state_->aggregator, caf::infinite, AskFigures{})
      .receive([&](std::vector<LiveFigures>& figures) { result = std::move(figures); },
               [](const caf::error& /*aggregator_died*/) {});
  return result;
}

LiveConsole Farm::console(size_t campaign, const ConsoleQuestion& question) {
  LiveConsole result;
  const caf::scoped_actor self(state_->system);
  self->request(state_->supervisor, 1s, AskConsole{campaign, question})
      .receive([&](LiveConsole& console) { result = std::move(console); },
               [](const caf::error& /*run_has_ended*/) {});
  return result;
}

} // namespace bootfarm
