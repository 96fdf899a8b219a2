#pragma once

#include <cmath>
#include <map>

#include <caf/all.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include "models/statistics/random.hpp"
#include "models/time.hpp"

namespace bootfarm::simulator {

/// Simulated time and chance, shared by CAF's deterministic scheduler and the world outside it.
class Timeline {
public:
  Timeline() = default;

  caf::actor_system& system() { return system_; }
  Random& random() { return random_; }
  Duration now() { return scheduler_.clock().now().time_since_epoch(); }

  void restart(uint64_t seed) { random_ = Random(seed); }

  Duration between(Duration least, Duration most) {
    return least + from_seconds(random_.uniform() * to_seconds(most - least));
  }

  /// The wait for something that is as likely at any moment.
  Duration wait_with_mean(Duration mean) {
    return from_seconds(-std::log(1 - random_.uniform()) * to_seconds(mean));
  }

  void after(Duration delay, std::function<void()> act) {
    events_.emplace(now() + delay, std::move(act));
  }

  /// Lets the actors work off their mail, in a random order.
  void run_actors() {
    while (scheduler_.has_job()) {
      std::swap(scheduler_.jobs.front(), scheduler_.jobs.at(random_.below(scheduler_.jobs.size())));
      scheduler_.run_once();
    }
  }

  /// Goes to the next event or timeout. False if there is none.
  bool step() {
    const auto& timeouts = scheduler_.clock().schedule();
    if (!timeouts.empty() &&
        (events_.empty() || timeouts.begin()->first.time_since_epoch() <= events_.begin()->first))
      return scheduler_.trigger_timeout();
    if (events_.empty())
      return false;
    const auto next = events_.extract(events_.begin());
    scheduler_.advance_time(next.key() - now());
    next.mapped()();
    return true;
  }

  /// Drops all that is still to come.
  void clear() {
    events_.clear();
    scheduler_.run();
    scheduler_.clock().cancel_all();
    scheduler_.run();
    events_.clear();
  }

private:
  struct Config : caf::actor_system_config {
    Config() {
      set("scheduler.policy", caf::atom("testing"));
      set("logger.verbosity", caf::atom("quiet"));
    }
  };

  Config config_;
  caf::actor_system system_{config_};
  caf::scheduler::test_coordinator& scheduler_ =
      static_cast<caf::scheduler::test_coordinator&>(system_.scheduler());
  Random random_{0};
  std::multimap<Duration, std::function<void()>> events_;
};

} // namespace bootfarm::simulator
