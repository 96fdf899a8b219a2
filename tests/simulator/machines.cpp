#include "machines.hpp"

namespace bootfarm::simulator {
namespace {

using Kind = StreamItem::Kind;

constexpr const char* panic = "Kernel panic - not syncing: Attempted to kill init!\n";

class ScriptedInstance : public Instance {
public:
  ScriptedInstance(Timeline& timeline, Machine::Sink sink)
      : timeline_(&timeline),
        launched_(timeline.now()),
        sink_(std::make_shared<Machine::Sink>(std::move(sink))) {}

  /// Nothing follows the end of the stream, or of the machine.
  void deliver_after(Duration delay, Kind kind, std::string data = {}) {
    const StreamItem item{kind, {timeline_->now() + delay - launched_}, std::move(data)};
    timeline_->after(delay, [item, weak = std::weak_ptr(sink_)] {
      const auto sink = weak.lock();
      if (!sink || !*sink)
        return;
      (*sink)({{item}, item.is_last() ? std::optional(HostConditions{}) : std::nullopt});
      if (item.is_last())
        *sink = nullptr;
    });
  }

  void steer(Steering steering, size_t /*credit*/) override {
    if (steering.stop)
      deliver_after(timeline_->between(0ms, 20ms), Kind::cut);
    else if (steering.wake)
      deliver_after(std::max<Duration>(launched_ + *steering.wake - timeline_->now(), 0s),
                    Kind::tick);
  }

private:
  Timeline* timeline_;
  Duration launched_;
  std::shared_ptr<Machine::Sink> sink_;
};

} // namespace

std::unique_ptr<Instance> ScriptedMachine::start(Launch /*launch*/, Sink sink) const {
  auto machine = std::make_unique<ScriptedInstance>(*timeline_, std::move(sink));
  Random& random = timeline_->random();
  if (random.uniform() < story_->stand_faults) {
    machine->deliver_after(timeline_->between(1ms, 50ms), Kind::stand_fault, "no board is free");
    return machine;
  }
  if (story_->host_faults)
    machine->deliver_after(timeline_->wait_with_mean(*story_->host_faults), Kind::host_fault,
                           "the disk failed");
  const Image& image = story_->images.at(image_);
  const Fate fate = random.uniform() < image.pass_probability ? Fate::ready : image.failure;
  const Duration boot = timeline_->between(500ms, 1500ms);
  if (fate == Fate::silent_death) {
    machine->deliver_after(boot, Kind::host_error, "it ended without any output");
    return machine;
  }
  machine->deliver_after(boot / 10, Kind::bytes, "Starting\n");
  if (fate != Fate::hang)
    machine->deliver_after(boot, Kind::bytes, fate == Fate::panic ? panic : "READY\n");
  if (fate == Fate::panic_after_ready)
    machine->deliver_after(boot + timeline_->between(0ms, 200ms), Kind::bytes, panic);
  return machine;
}

} // namespace bootfarm::simulator
