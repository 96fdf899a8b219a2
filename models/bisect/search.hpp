#pragma once

#include <vector>
#include "models/bisect/history.hpp"
#include "models/statistics/pass_rate.hpp"

namespace bootfarm {

/// In boots.
struct BisectCosts {
  double build = 0;
  /// The cost of starting a campaign, and of the runs that its end cuts short.
  double step = 2;
};

/// Boot this commit until the failure shows, and at most this often.
struct BisectStep {
  size_t commit = 0;
  uint64_t runs = 0;
};

struct BisectResult {
  enum class Kind : uint8_t {
    found,
    /// The culprit is among commits that cannot be told apart, since some cannot be tested.
    narrowed,
    bad_never_fails,
    good_fails_too,
    unfinished,
  };

  Kind kind = Kind::unfinished;
  /// The likeliest, which are all as likely as each other.
  std::vector<size_t> suspects;
  /// That one of them is the culprit.
  double probability = 0;
  /// The boots of the commits with and without the culprit.
  Trials with;
  Trials without;
};

/// A Bayesian search for the commit from which a failure shows at an unknown rate, over a
/// background that may fail now and then too.
class BisectSearch {
public:
  /// A failure that is rarer than `rarest` at the bad end counts as never showing.
  BisectSearch(History history, double confidence, double rarest);

  void observe(size_t commit, Trials trials);
  void note_built(size_t commit) { built_.set(commit); }
  void skip(size_t commit) { skipped_.set(commit); }

  BisectResult result() const;
  /// What tells most for its cost. Only while the result is unfinished.
  BisectStep next(BisectCosts costs) const;

private:
  struct Rates {
    double with = 0;
    double without = 0;
    double log_prior = 0;
  };

  /// Commits that no boot so far tells apart.
  struct Block {
    History::Set commits;
    /// The boots of the tested commits that contain them.
    Trials trials;
    /// The probability of each one of the commits, in all and with each pair of rates.
    double each = 0;
    std::vector<double> by_rates;
  };

  void weigh();
  bool can_be_split(const Block& block) const;
  uint64_t runs_to_give_up() const;

  History history_;
  double confidence_;
  double rarest_;
  std::vector<Rates> rates_;
  std::vector<Block> blocks_;
  Trials total_;
  Trials at_bad_end_;
  History::Set built_;
  History::Set skipped_;
};

} // namespace bootfarm
