#pragma once

#include "models/run/readiness.hpp"
#include "parsers/console/console_parser.hpp"

namespace bootfarm {

/// Judges a stream that is already there, with the parser and the machine of a live run.
class Judge {
public:
  /// `was_live` is true for a stream that a farm recorded.
  Judge(const ConsoleRules& rules, bool was_live, RunTerms terms = {})
      : rules_(&rules),
        was_live_(was_live),
        parser_(rules, was_live, std::move(terms)),
        readiness_(rules.profile) {}

  void add(const Stream& stream);

  /// The line at which a saved log goes on with another boot. The judge has ended there.
  std::optional<uint64_t> next_boot() const { return next_boot_; }
  /// What came before that line was no boot, but only left of one.
  bool was_leftover() const { return was_leftover_; }
  const Outcome& outcome() const { return readiness_.outcome(); }
  /// Over the whole stream, up to a limit.
  const std::vector<Finding>& findings() const { return findings_; }
  uint64_t findings_left_out() const { return left_out_; }

private:
  void apply(Event event);
  void end_boot(const Event& event, const event::Reset& reset);
  void end_leftover(const Event& event, const event::Leftover& leftover);

  const ConsoleRules* rules_;
  bool was_live_;
  std::optional<uint64_t> next_boot_;
  bool was_leftover_ = false;
  ConsoleParser parser_;
  Readiness readiness_;
  std::vector<Finding> findings_;
  uint64_t left_out_ = 0;
};

} // namespace bootfarm
