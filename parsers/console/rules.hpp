#pragma once

#include "models/profile/profile.hpp"
#include "parsers/console/line.hpp"

namespace bootfarm {

/// Raise it with any change that can alter a verdict. It is part of every fingerprint.
constexpr int parser_version = 4;

/// A profile with its patterns compiled, shared by all its runs.
struct ConsoleRules {
  /// A `forbid` pattern or a named rule.
  struct Ban {
    Pattern pattern;
    /// Empty for `forbid`, which is signed by the line itself.
    std::string name;
    FailureClass failure_class = FailureClass::forbidden_message;
    std::optional<size_t> stage;
  };

  explicit ConsoleRules(Profile source);

  /// All that the prefilters look for.
  std::vector<std::string> sources() const;
  bool allows(const Line& line) const;
  /// Whether a stage allows it while this one is awaited. If `is_panic`, only one with resets can.
  bool stage_allows(const Line& line, size_t awaited, bool is_panic) const;
  bool fails_on(FindingKind kind) const;

  Profile profile;
  /// By stage.
  std::vector<std::vector<Pattern>> markers;
  std::vector<Ban> bans;
  std::vector<Pattern> allowed;
  std::vector<std::vector<Pattern>> allowed_by_stage;
  /// What makes each promise under [powercut].
  std::vector<Pattern> promises;
  std::vector<Pattern> measures;
  /// The patterns of the temporal properties.
  std::vector<Pattern> watched;

  /// The words of the markers, the bans and the dialects.
  LiteralFilter literals;
  Prefilter marker_filter;
  Prefilter ban_filter;
  /// None of the profile's patterns can match a line that `literals` clears.
  bool has_only_worded_patterns;
};

} // namespace bootfarm
