#include "models/bisect/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace bootfarm {
namespace {

// The user says that the good end is good, and is seldom wrong.
constexpr double chance_of_no_culprit = 0.02;
// Yet that word alone names no culprit: the boots have to make it this many times less likely.
constexpr double odds_against_no_culprit = 100;

/// How often the good side fails, as a share of the bad side's rate, and how likely that is.
constexpr std::array<std::pair<double, double>, 5> backgrounds{
    {{1e-4, 0.78}, {0.02, 0.1}, {0.08, 0.06}, {0.2, 0.04}, {0.45, 0.02}}};

constexpr std::array<uint64_t, 12> step_lengths{1, 2, 4, 8, 14, 24, 40, 70, 130, 300, 700, 2000};

double entropy(double p) {
  return p <= 0 || p >= 1 ? 0 : -p * std::log(p) - (1 - p) * std::log1p(-p);
}

double log_likelihood(double passed, double failed, double rate) {
  return failed * std::log(rate) + passed * std::log1p(-rate);
}

/// What a step is expected to bring, weighted by the probability of a culprit.
struct Forecast {
  double failure = 0;
  double entropy = 0;
  double boots = 0;

  void add(const Forecast& other, double times) {
    failure += other.failure * times;
    entropy += other.entropy * times;
    boots += other.boots * times;
  }
};

using Forecasts = std::array<Forecast, step_lengths.size()>;

} // namespace

BisectSearch::BisectSearch(History history, double confidence, double rarest)
    : history_(std::move(history)),
      confidence_(confidence),
      rarest_(rarest),
      built_(history_.size()),
      skipped_(history_.size()) {
  // Every order of magnitude is as likely as any other.
  std::vector<double> grid{0.999, 0.9};
  while (grid.back() > rarest / 2)
    grid.push_back(grid.back() / 1.6);
  for (const double rate : grid)
    for (const auto& [share, chance] : backgrounds)
      rates_.push_back({rate, rate * share, std::log(chance)});
  // The good end stands for a failure that was there all along.
  blocks_ = {{History::Set(history_.size()).set(0)}, {~History::Set(history_.size()).set(0)}};
  weigh();
}

void BisectSearch::observe(size_t commit, Trials trials) {
  const auto add_to = [&](Trials& sum) {
    sum = {sum.passed + trials.passed, sum.failed + trials.failed};
  };
  const History::Set& contained = history_.contained_in(commit);
  std::vector<Block> parts;
  for (const Block& block : blocks_) {
    if (!block.commits.is_subset_of(contained))
      parts.push_back({block.commits - contained, block.trials});
    if (block.commits.intersects(contained))
      add_to(parts.emplace_back(Block{block.commits & contained, block.trials}).trials);
  }
  blocks_ = std::move(parts);
  add_to(total_);
  if (commit + 1 == history_.size())
    add_to(at_bad_end_);
  note_built(commit);
  weigh();
}

void BisectSearch::weigh() {
  double highest = -HUGE_VAL;
  for (Block& block : blocks_) {
    const double log_prior =
        std::log(block.commits.test(0)
                     ? chance_of_no_culprit
                     : (1 - chance_of_no_culprit) / static_cast<double>(history_.size() - 1));
    const auto passed = static_cast<double>(block.trials.passed);
    const auto failed = static_cast<double>(block.trials.failed);
    for (const Rates& rates : rates_)
      highest = std::max(
          highest, block.by_rates.emplace_back(
                       log_prior + rates.log_prior + log_likelihood(passed, failed, rates.with) +
                       log_likelihood(static_cast<double>(total_.passed) - passed,
                                      static_cast<double>(total_.failed) - failed, rates.without)));
  }
  double sum = 0;
  for (Block& block : blocks_) {
    for (double& weight : block.by_rates)
      block.each += weight = std::exp(weight - highest);
    sum += block.each * static_cast<double>(block.commits.count());
  }
  for (Block& block : blocks_) {
    block.each /= sum;
    for (double& weight : block.by_rates)
      weight /= sum;
  }
}

bool BisectSearch::can_be_split(const Block& block) const {
  for (size_t commit = 0; commit < history_.size(); ++commit)
    if (const auto& contained = history_.contained_in(commit);
        !skipped_.test(commit) && block.commits.intersects(contained) &&
        !block.commits.is_subset_of(contained))
      return true;
  return false;
}

uint64_t BisectSearch::runs_to_give_up() const {
  return static_cast<uint64_t>(
      std::max(std::ceil(std::log(1 - confidence_) / std::log1p(-rarest_)), 1.0));
}

BisectResult BisectSearch::result() const {
  using Kind = BisectResult::Kind;
  if (at_bad_end_.failed == 0)
    return {
        .kind = at_bad_end_.passed >= runs_to_give_up() ? Kind::bad_never_fails : Kind::unfinished,
        .with = at_bad_end_};
  const auto mass = [](const Block& block) {
    return block.each * static_cast<double>(block.commits.count());
  };
  const Block& best = *std::ranges::max_element(blocks_, {}, mass);
  BisectResult result{
      .probability = mass(best),
      .with = best.trials,
      .without = {total_.passed - best.trials.passed, total_.failed - best.trials.failed}};
  for (size_t commit = best.commits.find_first(); commit != History::Set::npos;
       commit = best.commits.find_next(commit))
    result.suspects.push_back(commit);
  if (result.probability < confidence_ || can_be_split(best))
    return result;
  const Block& all_along =
      *std::ranges::find_if(blocks_, [](const Block& block) { return block.commits.test(0); });
  if (&best == &all_along)
    result.kind = Kind::good_fails_too;
  else if (all_along.each * odds_against_no_culprit <= chance_of_no_culprit)
    result.kind = result.suspects.size() == 1 ? Kind::found : Kind::narrowed;
  return result;
}

BisectStep BisectSearch::next(BisectCosts costs) const {
  // Nothing is sought until it has been seen.
  if (at_bad_end_.failed == 0)
    return {history_.size() - 1, runs_to_give_up() - at_bad_end_.passed};

  // For each block and length: with a commit that lacks the culprit, and the change if it has it.
  Forecasts all_good{};
  std::vector<Forecasts> changes(blocks_.size());
  for (size_t length = 0; length < step_lengths.size(); ++length) {
    std::vector<std::array<double, 2>> chances;
    chances.reserve(rates_.size());
    for (const Rates& rates : rates_)
      chances.push_back({chance_to_see(rates.without, step_lengths.at(length)),
                         chance_to_see(rates.with, step_lengths.at(length))});
    for (size_t place = 0; place < blocks_.size(); ++place) {
      const Block& block = blocks_[place];
      std::array<Forecast, 2> sides;
      for (size_t side = 0; side < 2; ++side) {
        for (size_t i = 0; i < rates_.size(); ++i)
          sides.at(side).add({chances[i][side], 0,
                              chances[i][side] / (side == 0 ? rates_[i].without : rates_[i].with)},
                             block.by_rates[i]);
        sides.at(side).entropy =
            block.each > 0 ? block.each * entropy(sides.at(side).failure / block.each) : 0;
      }
      all_good.at(length).add(sides[0], static_cast<double>(block.commits.count()));
      changes[place].at(length) = sides[1];
      changes[place].at(length).add(sides[0], -1);
    }
  }

  BisectStep best{history_.size() - 1, 1};
  double best_yield = 0;
  History::Set shared;
  for (size_t commit = 0; commit < history_.size(); ++commit) {
    Forecasts forecasts = all_good;
    for (size_t place = 0; place < blocks_.size(); ++place) {
      const auto count = static_cast<double>(
          ((shared = blocks_[place].commits) &= history_.contained_in(commit)).count());
      for (size_t length = 0; count > 0 && length < step_lengths.size(); ++length)
        forecasts.at(length).add(changes[place].at(length), count);
    }
    for (size_t length = 0; length < step_lengths.size() && !skipped_.test(commit); ++length) {
      // The mutual information of the step's outcome and the culprit.
      const Forecast& forecast = forecasts.at(length);
      const double cost = forecast.boots + costs.step + (built_.test(commit) ? 0 : costs.build);
      if (const double yield = (entropy(forecast.failure) - forecast.entropy) / cost;
          yield > best_yield) {
        best_yield = yield;
        best = {commit, step_lengths.at(length)};
      }
    }
  }
  return best;
}

} // namespace bootfarm
