#include <caf/all.hpp>

#include "actors/protocol.hpp"
#include "models/run/watch.hpp"

namespace bootfarm {
namespace {

class Monitor : public MonitorActor::base {
public:
  Monitor(caf::actor_config& config, Rules rules, RunActor run)
      : MonitorActor::base(config),
        rules_(std::move(rules)),
        watch_(rules_->profile),
        run_(std::move(run)) {}

  const char* name() const override { return "monitor"; }

  behavior_type make_behavior() override {
    return {
        [this](const ParsedChunk& chunk) { watch(chunk.parsed, chunk.credit); },
        [this](const ParserDied& death) {
          const event::Failure failure{FailureClass::parser_error, "the parser died"};
          watch({{{death.stamp, 0, failure}, {death.stamp, 0, event::End{StreamItem::Kind::cut}}}},
                0);
        },
    };
  }

  void on_exit() override { run_ = nullptr; }

private:
  void watch(const Parsed& parsed, size_t credit) {
    Steering steering = watch_.apply(parsed);
    if (!watch_.readiness().ended())
      return send(run_, Reaction{std::move(steering), credit});
    send(run_, watch_.readiness().outcome());
    quit();
  }

  Rules rules_;
  Watch watch_;
  RunActor run_;
};

} // namespace

MonitorActor spawn_monitor(caf::actor_system& system, Rules rules, RunActor run) {
  return system.spawn<Monitor>(std::move(rules), std::move(run));
}

} // namespace bootfarm
