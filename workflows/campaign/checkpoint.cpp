#include "workflows/campaign/checkpoint.hpp"

#include <fmt/core.h>

#include "workflows/campaign/trial_boots.hpp"

namespace bootfarm {
namespace {

constexpr int checkpoint_tries = 5;

/// The first boot is stopped at each byte, and has to live on while it is saved.
Profile first_boot_profile(Profile profile) {
  for (Stage& stage : profile.stages)
    stage.deadline = 2 * stage.deadline + 5s;
  if (profile.checkpoint.value() + 1 == profile.steps())
    profile.console.settle = limits::longest_duration;
  profile.faults.clear();
  return profile;
}

Outcome boot_once(const Experiment& first, Observer& observer) try {
  return TrialBoots(std::make_shared<Experiment>(first), {.runs = 1}, 1, observer)
      .records()
      .at(0)
      .outcome;
} catch (const HostError& error) {
  throw HostError(
      fmt::format("{}: cannot take the checkpoint: {}", first.profile().name, error.what()));
}

} // namespace

SharedExperiment take_checkpoint(SharedExperiment experiment, Observer& observer) {
  const Profile& profile = experiment->profile();
  if (!profile.checkpoint || experiment->has_checkpoint)
    return experiment;
  observer.note(fmt::format("{}: booting to the checkpoint at stage '{}'", profile.name,
                            profile.checkpoint_name()));
  const auto restored = std::make_shared<Experiment>(*experiment);
  restored->has_checkpoint = true;
  const CheckpointBoot boot = experiment->machine->boot_to_checkpoint(experiment->rules);
  Experiment first = *restored;
  first.machine = boot.machine;
  first.rules = std::make_shared<const ConsoleRules>(first_boot_profile(profile));
  first.replayed.reset();
  first.planned.reset();
  first.is_repeatable = true;
  for (int tried = 1; tried <= checkpoint_tries; ++tried) {
    const Outcome outcome = boot_once(first, observer);
    if (outcome.verdict == Verdict::fail)
      throw GuestFailure(fmt::format(
          "{}: the boot to the checkpoint failed as {}: {}; run without target.checkpoint to see "
          "how often\n{}",
          profile.name, name_of(outcome.failure_class), outcome.signature, outcome.excerpt));
    restored->machine = boot.restored();
    // Every run would seem to show a known bug that this boot has met.
    if (restored->machine && (outcome.known.empty() || tried == checkpoint_tries))
      return restored;
  }
  throw InputError(
      fmt::format("{}: checkpoint: the guest gets past the next stage before it can be held; "
                  "choose a stage that init or a later program prints, with work after it",
                  profile.origin("checkpoint")));
}

} // namespace bootfarm
