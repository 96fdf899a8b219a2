#pragma once

#include "models/run/readiness.hpp"
#include "parsers/console/console_parser.hpp"

namespace bootfarm {

/// Judges a stream that is already there, with the parser and the machine of a live run.
class Judge {
public:
  /// `was_live` is true for a stream that a farm recorded.
  Judge(const ConsoleRules& rules, bool was_live)
      : parser_(rules, was_live), readiness_(rules.profile) {}

  void add(const Stream& stream);

  const Outcome& outcome() const { return readiness_.outcome(); }
  /// Over the whole stream, up to a limit.
  const std::vector<Finding>& findings() const { return findings_; }
  uint64_t findings_left_out() const { return left_out_; }

private:
  ConsoleParser parser_;
  Readiness readiness_;
  std::vector<Finding> findings_;
  uint64_t left_out_ = 0;
};

} // namespace bootfarm
