#pragma once

#include "models/profile/profile.hpp"
#include "models/run/stream.hpp"

namespace bootfarm {

/// How to get a shell from a prompt.
enum class Entry : uint8_t { none, login, enter, shell };

/// A stage for a new profile, with the reason that it can be trusted to keep its place.
struct DraftStage {
  Stage stage;
  std::string reason;
  /// Nothing known marks this image as ready, so its last line stands in.
  bool guessed = false;
  Entry entry = Entry::none;
};

/// Patterns that mean ready on most images.
std::vector<std::string> ready_patterns();

/// The stages that a boot shows, from a list of markers of which each is caused by the one before:
/// never two that merely came in some order. The last is "ready", by `ready` if that is given.
/// Empty if nothing shows that the boot became ready.
std::vector<DraftStage> pick_stages(const Stream& boot, const std::optional<std::string>& ready);

/// The TAP results that passed, or none if the boot printed no plan.
std::optional<std::vector<std::string>> pick_checks(const Stream& boot);

/// The line that is likely to have caused a failure at `line`, such as the error above a panic,
/// with its number. With 0, the failure is that the console ends.
std::optional<std::pair<uint64_t, std::string>> find_cause(const Stream& boot, uint64_t line);

/// A console's lines, as patterns see them. One that had begun by `until` counts whole.
std::vector<std::string> plain_lines(const Stream& boot, uint64_t before_line = UINT64_MAX,
                                     Duration until = Duration::max());

} // namespace bootfarm
