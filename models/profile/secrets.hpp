#pragma once

#include "models/profile/profile.hpp"

namespace bootfarm {

/// Stands in a stored profile for a `send` that holds a secret.
constexpr std::string_view withheld_send = "<withheld>";

/// A line that is typed, and that no file or report may hold.
struct Secret {
  size_t stage = 0;
  /// The line's place in the stage's `send`.
  size_t line = 0;
  std::string text;

  /// What logs show in its place. It names the line, so that a log can be judged again.
  std::string mask() const;
  bool operator==(const Secret&) const = default;
};

/// The lines of a `send`, each with its line end, but for perhaps the last.
std::vector<std::string> typed_lines(std::string_view send);

/// Whether a prompt, or the marker that stands for one, asks for a password.
bool asks_for_secret(std::string_view prompt);

/// Whether the guest is likely to ask for a password once `line` is typed at `prompt`.
bool leads_to_password(std::string_view prompt, std::string_view line);

/// For each line of the stage's `send`, whether the profile alone suggests that it is a secret.
/// A run may find more, since only it sees the prompts.
std::vector<bool> likely_secret_lines(const Stage& stage);

/// The lines that are secrets whatever a run shows: those of `send_env`, and those that answer a
/// marker for a password prompt.
std::vector<Secret> certain_secrets(const std::vector<Stage>& stages);

/// Stands for a `send` in a fingerprint. Likely secrets are left out, and the rest is too short a
/// digest to confirm a guess.
std::string send_digest(const Stage& stage);

} // namespace bootfarm
