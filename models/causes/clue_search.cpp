#include "models/causes/clue_search.hpp"

#include "models/limits.hpp"
#include "models/statistics/two_samples.hpp"

#include <algorithm>
#include <cmath>

namespace bootfarm {
namespace {

// A failed run is cut off early, which skews its lines a little. So little is no clue.
constexpr double least_difference = 0.25;
// A line is overdue once another has come that follows it in this share of the passed runs.
constexpr double usual_share = 0.95;
constexpr uint16_t nowhere = UINT16_MAX;

using Runs = std::vector<Transcripts::Run>;

/// Of how many runs something is true, and of how many not.
struct Split {
  uint64_t with = 0;
  uint64_t without = 0;

  uint64_t all() const { return with + without; }
  double share() const { return static_cast<double>(with) / static_cast<double>(all()); }
  Split opposite() const { return {without, with}; }
};

/// Tests of one kind, which share one chance of a false clue.
class TestFamily {
public:
  /// `distance` orders clues that are equally strong.
  void add(Clue::Kind kind, std::array<uint32_t, 2> forms, Split failed, Split passed,
           double distance = 0) {
    if (failed.all() == 0 || passed.all() == 0)
      return;
    // The least p-value that these totals allow: all of the rarer sort are among the failures.
    const auto [fewer, more] = std::minmax({failed.with + passed.with, failed.all()});
    const uint64_t all = failed.all() + passed.all();
    least_p_values_.push_back(std::exp(log_choose(more, fewer) - log_choose(all, fewer)));
    if (failed.share() - passed.share() >= least_difference)
      tests_.push_back({kind, forms, failed, passed, distance,
                        fisher_p({passed.without, passed.with}, {failed.without, failed.with})});
  }

  struct Test {
    Clue::Kind kind{};
    std::array<uint32_t, 2> forms{};
    Split failed;
    Split passed;
    double distance = 0;
    double p_value = 1;
  };

  /// Bonferroni's bound, in Tarone's form: a test that could never pass takes no share.
  std::vector<Test> significant(double alpha) {
    std::ranges::sort(least_p_values_);
    size_t shares = 1;
    while (shares < least_p_values_.size() &&
           least_p_values_[shares] <= alpha / static_cast<double>(shares))
      ++shares;
    std::erase_if(tests_, [&](const Test& test) {
      return test.p_value > alpha / static_cast<double>(shares);
    });
    return std::move(tests_);
  }

private:
  static double log_choose(uint64_t from, uint64_t count) {
    const auto log_factorial = [](uint64_t n) {
      int sign = 0;
      return lgamma_r(static_cast<double>(n + 1), &sign);
    };
    return log_factorial(from) - log_factorial(count) - log_factorial(from - count);
  }

  std::vector<double> least_p_values_;
  std::vector<Test> tests_;
};

/// Where each of some forms first comes in each of some runs.
class Places {
public:
  Places(const Transcripts& transcripts, const std::vector<uint32_t>& forms, const Runs& runs)
      : places_(forms.size(), std::vector(runs.size(), nowhere)) {
    std::vector rows(transcripts.forms().size(), nowhere);
    for (size_t row = 0; row < forms.size(); ++row)
      rows[forms[row]] = static_cast<uint16_t>(row);
    for (size_t run = 0; run < runs.size(); ++run)
      for (size_t place = runs[run].size(); place-- > 0;)
        for (const uint32_t form : {runs[run][place], transcripts.forms()[runs[run][place]].masked})
          if (rows[form] != nowhere)
            places_[rows[form]][run] = static_cast<uint16_t>(place);
    for (const auto& row : places_) {
      auto& [first, last] = spans_.emplace_back(nowhere, 0);
      for (const uint16_t place : row) {
        first = std::min(first, place);
        last = place == nowhere ? last : std::max(last, place);
      }
    }
  }

  bool has(size_t row, size_t run) const { return places_[row][run] != nowhere; }
  double middle(size_t row) const { return (spans_[row].first + spans_[row].second) / 2.0; }
  bool is_always_before(size_t one, size_t other) const {
    return spans_[one].second < spans_[other].first;
  }

  /// Among the runs that have both.
  Split before(size_t one, size_t other) const {
    uint32_t with = 0;
    uint32_t without = 0;
    const uint16_t* others = places_[other].data();
    for (const uint16_t place : places_[one]) {
      const uint16_t theirs = *others++;
      with += static_cast<uint32_t>(place < theirs) & static_cast<uint32_t>(theirs != nowhere);
      without += static_cast<uint32_t>(theirs < place) & static_cast<uint32_t>(place != nowhere);
    }
    return {with, without};
  }

private:
  std::vector<std::vector<uint16_t>> places_;
  /// Each row's first and last place in any run.
  std::vector<std::pair<uint16_t, uint16_t>> spans_;
};

class ClueSearch {
public:
  explicit ClueSearch(const Transcripts& transcripts) : transcripts_(&transcripts) {}

  std::vector<Clue> search(size_t group, double alpha) {
    const Runs& failed = transcripts_->failed[group];
    const Places places(*transcripts_, usual_, failed);
    const auto counts = count_forms(failed);
    TestFamily lines;
    test_present(failed, counts, lines);
    test_absent(failed, places, counts, lines);
    TestFamily orders;
    test_orders(places, orders);
    auto tests = lines.significant(alpha / 2);
    std::ranges::move(orders.significant(alpha / 2), std::back_inserter(tests));
    return best_of(group, std::move(tests));
  }

private:
  /// For each form, the runs that have it.
  std::vector<uint32_t> count_forms(const Runs& runs) const {
    std::vector<uint32_t> counts(transcripts_->forms().size());
    std::vector<const Transcripts::Run*> last_in(counts.size());
    for (const Transcripts::Run& run : runs)
      for (const uint32_t exact : run)
        for (const uint32_t form : {exact, transcripts_->forms()[exact].masked})
          counts[form] += std::exchange(last_in[form], &run) != &run ? 1 : 0;
    return counts;
  }

  /// The lines that many passed runs have, each as exact as that allows.
  std::vector<uint32_t> find_usual() const {
    const auto is_usual = [&](uint32_t form) {
      return 4 * passed_counts_[form] > transcripts_->passed.size();
    };
    std::vector<uint32_t> usual;
    std::vector<bool> is_taken(passed_counts_.size());
    for (const Transcripts::Run& run : transcripts_->passed)
      for (const uint32_t exact : run)
        if (const uint32_t form = is_usual(exact) ? exact : transcripts_->forms()[exact].masked;
            is_usual(form) && !is_taken[form]) {
          is_taken[form] = true;
          usual.push_back(form);
        }
    // Races are mostly among the programs, which come last.
    usual.erase(usual.begin(), usual.end() - static_cast<ptrdiff_t>(
                                                 std::min(usual.size(), limits::ordered_lines)));
    return usual;
  }

  Split in_passed(uint32_t form) const {
    return {passed_counts_[form], transcripts_->passed.size() - passed_counts_[form]};
  }

  void test_present(const Runs& failed, const std::vector<uint32_t>& counts,
                    TestFamily& family) const {
    for (uint32_t form = 0; form < counts.size(); ++form)
      if (counts[form] + passed_counts_[form] > 0)
        family.add(Clue::Kind::present, {form, form}, {counts[form], failed.size() - counts[form]},
                   in_passed(form));
  }

  /// A run lacks a line only if it got past that line's place. All later ones follow the failure.
  void test_absent(const Runs& failed, const Places& places, const std::vector<uint32_t>& counts,
                   TestFamily& family) const {
    for (size_t row = 0; row < usual_.size(); ++row) {
      const uint32_t form = usual_[row];
      if (counts[form] == failed.size())
        continue;
      std::vector<bool> is_overdue(failed.size());
      for (size_t later = 0; later < usual_.size(); ++later) {
        if (counts[usual_[later]] == 0 || passed_.is_always_before(later, row))
          continue;
        if (const Split order = passed_.before(row, later);
            order.all() > 0 && order.share() >= usual_share)
          for (size_t run = 0; run < failed.size(); ++run)
            is_overdue[run] = is_overdue[run] || places.has(later, run);
      }
      Split lacking;
      for (size_t run = 0; run < failed.size(); ++run)
        if (is_overdue[run])
          ++(places.has(row, run) ? lacking.without : lacking.with);
      family.add(Clue::Kind::absent, {form, form}, lacking, in_passed(form).opposite());
    }
  }

  void test_orders(const Places& places, TestFamily& family) const {
    for (size_t one = 0; one < usual_.size(); ++one)
      for (size_t other = one + 1; other < usual_.size(); ++other) {
        const Split failed = places.before(one, other);
        if (failed.all() == 0 || (failed.without == 0 && passed_.is_always_before(one, other)))
          continue;
        const Split passed = passed_.before(one, other);
        const double distance = std::abs(passed_.middle(one) - passed_.middle(other));
        family.add(Clue::Kind::order, {usual_[one], usual_[other]}, failed, passed, distance);
        family.add(Clue::Kind::order, {usual_[other], usual_[one]}, failed.opposite(),
                   passed.opposite(), distance);
      }
  }

  /// A line that moves changes its order with many others, and one of those pairs says it all.
  bool is_told(const TestFamily::Test& test, const TestFamily::Test& by) const {
    const auto& forms = transcripts_->forms();
    return test.kind == by.kind && std::ranges::any_of(test.forms, [&](uint32_t form) {
             return std::ranges::any_of(by.forms, [&](uint32_t other) {
               return form == other || forms[form].masked == other || forms[other].masked == form;
             });
           });
  }

  std::vector<Clue> best_of(size_t group, std::vector<TestFamily::Test> tests) const {
    std::ranges::stable_sort(tests, {}, [](const TestFamily::Test& test) {
      return std::tuple(test.p_value, test.passed.share() - test.failed.share(), test.distance);
    });
    std::vector<TestFamily::Test> best;
    std::vector<Clue> clues;
    for (const TestFamily::Test& test : tests) {
      if (clues.size() == limits::clues_per_group ||
          std::ranges::any_of(best, [&](const auto& by) { return is_told(test, by); }))
        continue;
      best.push_back(test);
      Words lines;
      for (size_t i = 0; i < (test.kind == Clue::Kind::order ? 2U : 1U); ++i)
        lines.push_back(
            transcripts_->forms()[transcripts_->forms()[test.forms.at(i)].example].text);
      clues.push_back(
          {group, test.kind, lines, "", test.failed.share(), test.passed.share(), test.p_value});
    }
    return clues;
  }

  const Transcripts* transcripts_;
  std::vector<uint32_t> passed_counts_ = count_forms(transcripts_->passed);
  std::vector<uint32_t> usual_ = find_usual();
  Places passed_{*transcripts_, usual_, transcripts_->passed};
};

} // namespace

std::vector<Clue> search_clues(const Transcripts& transcripts, double alpha) {
  ClueSearch search(transcripts);
  std::vector<Clue> clues;
  for (size_t group = 0; group < transcripts.failed.size(); ++group)
    std::ranges::move(search.search(group, alpha / static_cast<double>(transcripts.failed.size())),
                      std::back_inserter(clues));
  return clues;
}

} // namespace bootfarm
