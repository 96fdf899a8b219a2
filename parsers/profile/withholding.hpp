#pragma once

#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// The source as a campaign may store it: with `withheld_send` for each `send` that is likely to
/// hold a secret, and for those of the stages in `more`, by their places.
ProfileSource withhold_secrets(ProfileSource source, const std::vector<size_t>& more = {});

/// The stages whose `send` is withheld, in the source's text or in an override.
std::vector<size_t> withheld_stages(const ProfileSource& source);

} // namespace bootfarm
