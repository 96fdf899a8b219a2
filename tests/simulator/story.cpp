#include "story.hpp"

#include "models/statistics/random.hpp"

namespace bootfarm::simulator {
namespace {

Plan draw_plan(Random& random, bool is_sound, bool is_sharded) {
  // A sound image gets runs enough for its gate, and for a doubt or two.
  Plan plan{.runs = is_sound ? 36 + random.below(8) : 12 + random.below(24)};
  if (is_sharded)
    plan.shard.count = 2 + random.below(3);
  const uint64_t kind = random.below(4);
  plan.until_decided = kind == 0 && !is_sharded;
  if (kind == 1 && !is_sound)
    plan.duration = from_seconds(5 + 30 * random.uniform());
  return plan;
}

} // namespace

Story draw_story(uint64_t seed) {
  Random random(run_seed(seed, 0));
  Story story{.hazard = static_cast<Hazard>(seed % names<Hazard>.size())};
  const auto has = [&](Hazard hazard) {
    return story.hazard == hazard || (story.hazard == Hazard::all && random.below(2) == 0);
  };
  const bool is_sound = random.below(5) == 0;
  const double p_min = 0.6 + 0.1 * random.uniform();
  story.gate.p_min = p_min;
  story.gate.confidence = confidence;
  if (random.below(8) == 0)
    story.gate.never = {FailureClass::panic};
  story.jobs = 1 + random.below(4);
  story.overlaps_runs = random.below(2) == 0;
  // Hangs get half of the stories, since whatever cuts launches short meets them most.
  const Fate failure = random.below(2) == 0 ? Fate::hang : static_cast<Fate>(2 + random.below(3));
  // Right at the gate, where a small bias shows first.
  story.images = {{is_sound ? 1 : p_min, failure}};
  if (random.below(6) == 0)
    story.images.emplace_back();

  const bool stops = has(Hazard::stops);
  const bool kills = has(Hazard::kills);
  const bool is_sharded = has(Hazard::shards);
  story.plan = draw_plan(random, is_sound, is_sharded);
  story.damages_journal = has(Hazard::damage) && !is_sound;
  story.loses_folder = is_sharded && !is_sound && random.below(3) == 0;
  if (stops || kills || is_sharded)
    story.interruptions = from_seconds(2 + 8 * random.uniform());
  story.share_of_kills = stops == kills ? 0.5 : static_cast<double>(kills);
  if (has(Hazard::host_errors)) {
    story.host_faults = from_seconds(3 + 10 * random.uniform());
    story.stand_faults = 0.2 * random.uniform();
  }
  const bool gives_up = !is_sound && random.below(is_sharded ? 2 : 6) == 0;
  story.patience = gives_up ? 1 + static_cast<unsigned>(random.below(6)) : 10'000;
  return story;
}

} // namespace bootfarm::simulator
