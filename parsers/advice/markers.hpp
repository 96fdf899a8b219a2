#pragma once

#include "models/profile/profile.hpp"
#include "models/run/stream.hpp"

namespace bootfarm {

/// A stage for a new profile, with the reason that it can be trusted to keep its place.
struct DraftStage {
  Stage stage;
  std::string reason;
  /// Nothing known marks this image as ready, so its last line stands in.
  bool guessed = false;
};

/// Patterns that mean ready on most images.
std::vector<std::string> ready_patterns();

/// The stages that a boot shows, from a list of markers of which each is caused by the one before:
/// never two that merely came in some order. The last is "ready", by `ready` if that is given.
/// Empty if nothing shows that the boot became ready.
std::vector<DraftStage> pick_stages(const Stream& boot, const std::optional<std::string>& ready);

/// The TAP results that passed, or none if the boot printed no plan.
std::optional<std::vector<std::string>> pick_checks(const Stream& boot);

/// A console's lines, as patterns see them.
std::vector<std::string> plain_lines(const Stream& boot);

} // namespace bootfarm
