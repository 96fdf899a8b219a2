#pragma once

#include "host/machines/machine.hpp"
#include "story.hpp"
#include "timeline.hpp"

namespace bootfarm::simulator {

/// Boots a story's images in simulated time. A launch's `folder` holds the place of its image.
class Machines : public Launcher {
public:
  Machines(Timeline& timeline, const Story& story) : timeline_(&timeline), story_(&story) {}

  std::unique_ptr<Instance> launch(LaunchSpec spec, Sink sink) override;

private:
  Timeline* timeline_;
  const Story* story_;
};

} // namespace bootfarm::simulator
