#pragma once

#include "workflows/campaign/observer.hpp"

namespace bootfarm {

/// Reads a profile, and makes it ready to run.
SharedExperiment prepare_profile(ProfileSource source, Observer& observer,
                                 std::optional<RecordedInputs> recorded = {});

/// A stored profile with its secrets, which come from its file and from `overrides`. With
/// `follows_edits` the file counts as it is now, and else only if that is what was stored.
ProfileSource read_again(ProfileSource stored, bool follows_edits, const Words& overrides);

/// The parts in which an experiment differs from a campaign's.
std::vector<std::string> changed_parts(const Manifest& manifest, const Experiment& experiment);

/// The experiment of a campaign that exists. Throws InputError, that it cannot be `verb`, if that
/// has changed. With `ignores_edits`, the profile is the stored one whatever its file says now.
SharedExperiment prepare_again(const CampaignFolder& folder, const Manifest& manifest,
                               std::string_view verb, const Words& overrides, Observer& observer,
                               bool ignores_edits = false);

} // namespace bootfarm
