#include "workflows/shake/shaken_boots.hpp"

#include "host/campaign/merging.hpp"
#include "parsers/profile/withholding.hpp"
#include "workflows/campaign/admission.hpp"
#include "workflows/campaign/experiments.hpp"
#include "workflows/campaign/open_campaign.hpp"
#include "workflows/campaign/runner.hpp"

#include <fmt/format.h>

namespace bootfarm {

Gaps ShakenBoots::gaps() const {
  Gaps gaps = strict_gaps(evidence_.value());
  std::ranges::copy(idle_properties(folder_.step(1).manifest().gate, evidence_->seen.exercised),
                    std::back_inserter(gaps));
  return gaps;
}

OpenCampaign ShakenBoots::open_step(const ProfileSource& source) {
  // A profile's warnings have been given once.
  Observer silent;
  const CampaignFolder step = folder_.step(++steps_);
  if (step.exists()) {
    if (step.manifest().source.faults != source.faults)
      throw InputError(step.path.string() + " is not the step that is due; start anew");
    return reopen_campaign(
        step, [&](const Manifest& /*manifest*/) { return prepare_profile(source, silent); },
        silent);
  }
  const SharedExperiment experiment = prepare_profile(source, silent);
  jobs_ = jobs_ ? jobs_ : admit_jobs(wanted_jobs_, {experiment}, *observer_);
  Manifest manifest = draft_manifest(*experiment, {.runs = 1}, run_seed(seed_, steps_), *jobs_);
  // Metrics tell campaigns apart by this.
  manifest.profile += fmt::format(" step {}", steps_);
  if (steps_ > 1) {
    const Manifest first = folder_.step(1).manifest();
    if (!std::ranges::equal(first.inputs, manifest.inputs, {}, &Input::sha256, &Input::sha256))
      throw HostError(
          "the image has changed since the first boot; restore it and resume, or start anew");
    // A run that fails early would not find out that a later `send` is a password.
    manifest.source = withhold_secrets(manifest.source, withheld_stages(first.source));
  }
  return begin_campaign({experiment, CampaignWriter::claim(step.path), std::move(manifest)},
                        silent);
}

std::vector<ShakenBoots::Boot> ShakenBoots::boot(const ProfileSource& source,
                                                 const std::vector<Words>& faults) {
  const uint64_t first = steps_ + 1;
  std::vector<OpenCampaign> campaigns;
  ProfileSource shaken = source;
  for (const Words& own : faults) {
    shaken.faults = own;
    if (OpenCampaign campaign = open_step(shaken); campaign.experiment)
      campaigns.push_back(std::move(campaign));
  }
  if (!campaigns.empty()) {
    const Ending ending = run_campaigns(
        campaigns, jobs_.value_or(campaigns.front().writer.manifest().jobs), *observer_);
    throw_unless_finished(ending);
    if (ending.reason != StopReason::finished)
      throw Interrupted();
  }
  std::vector<Boot> boots;
  for (uint64_t step = first; step <= steps_; ++step) {
    boots.push_back({step, folder_.step(step).find_run(1).value()});
    const Evidence own = load_series({folder_.step(step)}).evidence();
    if (evidence_)
      *evidence_ += own;
    else
      evidence_ = own;
  }
  return boots;
}

} // namespace bootfarm
