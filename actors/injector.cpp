#include <caf/all.hpp>

#include "actors/protocol.hpp"
#include "models/run/injection.hpp"

namespace bootfarm {
namespace {

/// Talks to its run only, so that the verdict comes from the console alone.
class Injector : public InjectorActor::base {
public:
  Injector(caf::actor_config& config, Rules rules, const std::vector<Fault>& faults, RunActor run)
      : InjectorActor::base(config),
        rules_(std::move(rules)),
        injection_(rules_->profile, faults),
        run_(std::move(run)) {}

  const char* name() const override { return "injector"; }

  behavior_type make_behavior() override {
    return {[this](const Events& events) {
      Steering steering = injection_.apply(events);
      if (injection_.ended()) {
        send(run_, injection_.results());
        quit();
      } else if (steering != Steering{} || rules_->profile.target.clock == RunClock::guest) {
        send(run_, Reaction{std::move(steering)});
      }
    }};
  }

  void on_exit() override { run_ = nullptr; }

private:
  Rules rules_;
  Injection injection_;
  RunActor run_;
};

} // namespace

InjectorActor spawn_injector(caf::actor_system& system, Rules rules,
                             const std::vector<Fault>& faults, RunActor run) {
  return system.spawn<Injector>(std::move(rules), faults, std::move(run));
}

} // namespace bootfarm
