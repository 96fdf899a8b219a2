#pragma once

#include "models/campaign/evidence.hpp"
#include "models/campaign/manifest.hpp"
#include "models/causes/shaking.hpp"

namespace bootfarm {

/// One way in which shaken boots failed.
struct ShakeFinding {
  FailureClass failure_class{};
  std::string signature;
  std::string excerpt;
  /// The shaken runs that failed so.
  std::vector<uint64_t> runs;
  /// Empty if it fails with no shift too.
  Shifts cause;
  /// The words of a command that fails the same way, and how often it did.
  Words reproduce;
  uint64_t tries = 0;
  uint64_t repeated = 0;
  /// The step that shows it.
  uint64_t step = 0;
  /// The guest's own timeout ran out, which is a limit that it chose and no race.
  bool is_margin = false;
};

/// What a `shake` was asked for, and how far it has come.
struct ShakeResult {
  static constexpr int format = 2;

  uint64_t most_runs = 0;
  uint64_t seed = 0;

  uint64_t programs = 0;
  /// The shaken boots, and those in which a shift took effect.
  uint64_t runs = 0;
  uint64_t shifted = 0;
  /// All boots, with those to learn and to shrink.
  uint64_t boots = 0;
  std::vector<ShakeFinding> findings;
  Gaps gaps;
  bool is_complete = false;

  /// The first run with a finding that is no margin.
  std::optional<uint64_t> first_failure() const {
    const auto first = std::ranges::find(findings, false, &ShakeFinding::is_margin);
    return first == findings.end() ? std::nullopt : std::optional(first->runs.at(0));
  }

  Gaps all_gaps() const {
    Gaps all = gaps;
    if (!is_complete)
      all.emplace_back("it is not complete");
    else if (shifted == 0 && !first_failure())
      all.emplace_back("no change of timing took effect");
    return all;
  }

  Decision decision() const {
    return earned(first_failure() ? Decision::reject : Decision::accept, all_gaps());
  }
};

} // namespace bootfarm
