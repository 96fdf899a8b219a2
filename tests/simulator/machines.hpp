#pragma once

#include "host/machines/machine.hpp"
#include "story.hpp"
#include "timeline.hpp"

namespace bootfarm::simulator {

/// Boots one of a story's images in simulated time.
class ScriptedMachine : public Machine {
public:
  ScriptedMachine(Timeline& timeline, const Story& story, size_t image)
      : timeline_(&timeline), story_(&story), image_(image) {}

  std::unique_ptr<Instance> start(Launch launch, Sink sink) const override;

private:
  Timeline* timeline_;
  const Story* story_;
  size_t image_;
};

} // namespace bootfarm::simulator
