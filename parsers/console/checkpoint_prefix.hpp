#pragma once

#include "parsers/console/console_parser.hpp"

namespace bootfarm {

/// Follows a boot to its checkpoint, and makes of its console the start of every run's stream.
/// A parser that reads it is then where the guest is.
class CheckpointPrefix {
public:
  explicit CheckpointPrefix(const ConsoleRules& rules)
      : rules_(&rules), stage_(rules.profile.checkpoint.value()), parser_(rules, true) {}

  /// Gives the keys to type. Those of the checkpoint's own stage are left to the runs.
  std::string add(StreamItem item);

  /// The checkpoint's marker may come at any moment.
  bool is_near() const { return awaited_step_ >= stage_; }
  bool has_arrived() const { return arrived_.has_value(); }
  /// Every stage and check has come.
  bool is_ready() const { return awaited_step_ == rules_->profile.steps(); }

  /// With the arrival at time 0, and nothing later. None before that, or if the guest has got past
  /// a further stage or check, which no run would then test.
  std::optional<Stream> finish() const;

private:
  const ConsoleRules* rules_;
  size_t stage_;
  ConsoleParser parser_;
  size_t awaited_step_ = 0;
  Stream stream_;
  /// The last item caused no event, so the next may be joined to it.
  std::optional<Duration> uneventful_since_;
  std::optional<Duration> arrived_;
};

} // namespace bootfarm
