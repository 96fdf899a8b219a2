#include "models/comparison/regression.hpp"

#include <algorithm>
#include <cmath>

#include "models/limits.hpp"
#include "models/statistics/search.hpp"

namespace bootfarm {
namespace {

// A smaller change is the host's scheduler, and no news about a boot.
constexpr double smallest_change_s = 0.002;
constexpr double tests_in_all = 4;
// A boot is very slow past this many times the base's p95, and past what a busy host adds.
constexpr double slow_factor = 2;
constexpr double slow_margin_s = 0.1;
constexpr uint64_t longest_advised = 10'000'000;

double ratio_of(Trials trials) {
  return static_cast<double>(trials.passed) / static_cast<double>(trials.total());
}

/// Newcombe's interval for a difference, built from each series's own exact or anytime bounds.
Change pass_rate_change(const Sample& base, const Sample& candidate, const Criteria& criteria) {
  const auto room = [&](const Sample& sample, auto bound) {
    return bound(sample.trials, criteria.confidence, sample.method) - ratio_of(sample.trials);
  };
  Change change{.base = ratio_of(base.trials),
                .candidate = ratio_of(candidate.trials),
                .tolerated = criteria.pass_tolerance};
  const double drop = change.base - change.candidate;
  // Retries must not hide what the candidate causes.
  const Sample worst{{candidate.trials.passed, candidate.trials.failed + candidate.doubtful},
                     candidate.method};
  change.worse_by = {drop, drop - std::hypot(room(base, lower_bound), room(candidate, upper_bound)),
                     change.base - ratio_of(worst.trials) +
                         std::hypot(room(base, upper_bound), room(worst, lower_bound))};
  return change;
}

double p_of_time(const Change& change, std::vector<double> base,
                 const std::vector<double>& candidate) {
  // Such a percentile is one or two runs, so the test itself has to show the tolerance passed.
  if (!change.bounded)
    for (double& time : base)
      time += change.tolerated;
  return tail_p(base, candidate, change.percent / 100.0);
}

ShareChange share_change(Trials base, Trials candidate, const Criteria& criteria) {
  ShareChange change{base, candidate, fisher_p(base, candidate)};
  change.is_suspect = change.p <= 1 - criteria.confidence ||
                      ratio_of(base) - ratio_of(candidate) > criteria.pass_tolerance + 1e-12;
  return change;
}

/// A percentile misses a tail that is rarer than itself, however slow that is.
void look_for_slow_tail(const Sample& base, const Sample& candidate, const Criteria& criteria,
                        Assessment& found) {
  const double usual = quantile(base.times_s, 0.95);
  found.slow_s =
      std::max({slow_factor * usual, usual + slow_margin_s, usual + criteria.allowance_s(usual)});
  const auto split = [&](const std::vector<double>& times) {
    const auto quick =
        static_cast<uint64_t>(std::ranges::upper_bound(times, found.slow_s) - times.begin());
    return Trials{quick, times.size() - quick};
  };
  found.slow_tail = share_change(split(base.times_s), split(candidate.times_s), criteria);
}

Change measure_change(std::vector<double> base, std::vector<double> candidate,
                      const MeasureTerms& terms, double confidence) {
  Change change{.percent = 50, .base = quantile(base, 0.5), .candidate = quantile(candidate, 0.5)};
  change.tolerated = terms.tolerance * std::abs(change.base);
  change.bounded = std::min(base.size(), candidate.size()) >= count_to_bound(0.5, confidence);
  // A fall from the base to the candidate is a growth from the candidate to the base.
  if (terms.better == Better::higher)
    std::swap(base, candidate);
  change.worse_by = quantile_change(base, candidate, 0.5, confidence);
  change.p = mann_whitney(base, candidate).p;
  return change;
}

bool are_measures_tolerated(const Assessment& found, const Criteria& criteria) {
  for (size_t place = 0; const Change& change : found.measures)
    if (criteria.measures[place++].better && !(change.bounded && change.is_surely_tolerated()))
      return false;
  return true;
}

bool is_past_tolerance(const Change& change) {
  // Ratios such as 0.99 - 0.97 miss 0.02 by a rounding error.
  return change.worse_by.value > change.tolerated + 1e-12;
}

uint64_t runs_to_tell_rate(const Sample& base, const Sample& candidate, const Change& now,
                           const Criteria& criteria) {
  const auto scaled = [](const Sample& sample, uint64_t runs) {
    const auto passed =
        static_cast<uint64_t>(std::round(ratio_of(sample.trials) * static_cast<double>(runs)));
    return Sample{.trials = {passed, runs - passed},
                  .doubtful = sample.doubtful * runs / sample.trials.total()};
  };
  return first_where(std::min(base.trials.total(), candidate.trials.total()) + 1, longest_advised,
                     [&](uint64_t runs) {
                       const Sample left = scaled(base, runs);
                       const Sample right = scaled(candidate, runs);
                       return is_past_tolerance(now)
                                  ? fisher_p(left.trials, right.trials) * tests_in_all <=
                                        1 - criteria.confidence
                                  : pass_rate_change(left, right, criteria).is_surely_tolerated();
                     });
}

/// A margin shrinks, and a score grows, with the root of the number of runs.
uint64_t runs_to_tell_median(uint64_t runs, const Change& now, const Criteria& criteria) {
  const double factor = is_past_tolerance(now)
                            ? score_above((1 - criteria.confidence) / tests_in_all) /
                                  std::max(score_above(now.p), 0.5)
                            : (now.worse_by.high - now.worse_by.value) /
                                  std::max(now.tolerated - now.worse_by.value, 1e-12);
  const double needed = std::ceil(static_cast<double>(runs) * factor * factor);
  return std::max({static_cast<uint64_t>(std::min(needed, longest_advised + 1.0)), runs + 1,
                   count_to_bound(0.5, criteria.confidence)});
}

uint64_t runs_to_tell(const Sample& base, const Sample& candidate, const Assessment& found,
                      const Criteria& criteria) {
  // More runs would never clear such a candidate, but may prove it worse.
  if (found.times.empty() || is_plainly_failing(candidate))
    return found.pass_rate && is_past_tolerance(*found.pass_rate)
               ? runs_to_tell_rate(base, candidate, *found.pass_rate, criteria)
               : UINT64_MAX;
  const Change& median = found.times.front();
  uint64_t runs = 0;
  if (!found.pass_rate->is_surely_tolerated())
    runs = runs_to_tell_rate(base, candidate, *found.pass_rate, criteria);
  if (!median.is_surely_tolerated() || !median.bounded)
    runs =
        std::max(runs, runs_to_tell_median(std::min(base.trials.total(), candidate.trials.total()),
                                           median, criteria));
  // Only a share or a measure is in doubt, and twice the runs show a real one twice as often.
  return runs > 0 ? runs : 2 * std::max(base.trials.total(), candidate.trials.total());
}

} // namespace

bool is_plainly_failing(const Sample& sample) {
  return sample.trials.failed + sample.doubtful >= std::max<uint64_t>(sample.trials.passed, 1);
}

double Criteria::allowance_s(double base_s) const {
  return std::max(time_tolerance * base_s, smallest_change_s);
}

std::vector<Change> time_changes(const std::vector<double>& base,
                                 const std::vector<double>& candidate, const Criteria& criteria) {
  const size_t fewer = std::min(base.size(), candidate.size());
  if (fewer == 0)
    return {};
  std::vector<Change> changes;
  for (const unsigned percent : {50U, 95U, 99U}) {
    const double q = percent / 100.0;
    changes.push_back({percent, quantile(base, q), quantile(candidate, q),
                       quantile_change(base, candidate, q, criteria.confidence),
                       criteria.allowance_s(quantile(base, q)),
                       fewer >= count_to_bound(q, criteria.confidence)});
  }
  return changes;
}

bool Assessment::has_regression() const {
  return (pass_rate && pass_rate->regression) || (slow_tail && slow_tail->regression) ||
         std::ranges::any_of(times, &Change::regression) ||
         std::ranges::any_of(measures, &Change::regression) ||
         std::ranges::any_of(known, &ShareChange::regression);
}

Assessment assess(const Sample& base, const Sample& candidate, const Criteria& criteria) {
  Assessment found;
  if (base.trials.total() == 0 || candidate.trials.total() == 0)
    return found;
  found.pass_rate = pass_rate_change(base, candidate, criteria);
  found.pass_rate->p = fisher_p(base.trials, candidate.trials);
  found.times = time_changes(base.times_s, candidate.times_s, criteria);
  if (!found.times.empty()) {
    found.ranks = mann_whitney(base.times_s, candidate.times_s);
    look_for_slow_tail(base, candidate, criteria, found);
  }
  for (size_t bug = 0; bug < candidate.known.size(); ++bug)
    found.known.push_back(share_change(base.known.at(bug), candidate.known[bug], criteria));

  std::vector<Change*> tests{&*found.pass_rate};
  std::vector<double> p_values{found.pass_rate->p};
  for (Change& change : found.times) {
    change.p =
        change.percent == 50 ? found.ranks.p : p_of_time(change, base.times_s, candidate.times_s);
    tests.push_back(&change);
    p_values.push_back(change.p);
  }
  found.measures.reserve(criteria.measures.size());
  for (size_t place = 0; const MeasureTerms& terms : criteria.measures) {
    found.measures.push_back(measure_change(base.measures.at(place), candidate.measures.at(place),
                                            terms, criteria.confidence));
    ++place;
    if (!terms.better)
      continue;
    tests.push_back(&found.measures.back());
    p_values.push_back(found.measures.back().p);
  }
  // What never showed in the candidate can be no regression, and takes none of the others' share.
  std::vector<ShareChange*> shares;
  shares.reserve(found.known.size());
  for (ShareChange& share : found.known)
    shares.push_back(&share);
  if (found.slow_tail)
    shares.push_back(&*found.slow_tail);
  std::erase_if(shares, [](const ShareChange* share) { return share->candidate.failed == 0; });
  for (const ShareChange* share : shares)
    p_values.push_back(share->p);

  const auto adjusted = holm(p_values);
  auto next = adjusted.begin();
  for (Change* change : tests) {
    change->adjusted_p = *next++;
    change->regression =
        change->adjusted_p <= 1 - criteria.confidence && is_past_tolerance(*change);
  }
  for (ShareChange* share : shares) {
    share->adjusted_p = *next++;
    share->regression = share->adjusted_p <= 1 - criteria.confidence;
  }

  if (found.has_regression())
    found.decision = Decision::reject;
  else if (found.pass_rate->is_surely_tolerated() && !found.times.empty() &&
           std::ranges::none_of(shares, &ShareChange::is_suspect) && found.times.front().bounded &&
           found.times.front().is_surely_tolerated() && are_measures_tolerated(found, criteria))
    found.decision = Decision::accept;
  else if (const uint64_t runs = runs_to_tell(base, candidate, found, criteria);
           runs <= longest_advised)
    found.runs_to_tell = runs;
  return found;
}

} // namespace bootfarm
