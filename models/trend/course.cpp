#include "models/trend/course.hpp"

#include "models/statistics/segments.hpp"
#include "models/statistics/two_samples.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace bootfarm {
namespace {

/// Puts levels on a scale on which the noise does not depend on the level.
class NoiseScale {
public:
  NoiseScale(const Course& course, const std::vector<Build::Level>& levels) : course_(&course) {
    std::vector<double> spreads;
    for (const Build::Level& level : levels) {
      is_logarithmic_ = is_logarithmic_ && level.value + course.least_change > 0;
      largest_ = std::max(largest_, std::abs(level.value));
    }
    for (const Build::Level& level : levels)
      if (level.runs > 1)
        spreads.push_back(level.spread * slope_at(level.value));
    usual_spread_ = spreads.empty() ? 0 : level_of(spreads).value;
  }

  Observation operator()(const Build::Level& level) const {
    const auto runs = static_cast<double>(level.runs);
    // Anscombe's transform of a share.
    if (course_->figure.kind == Figure::Kind::pass_ratio)
      return {std::asin(std::sqrt((level.value * runs + 0.375) / (runs + 0.75))),
              1 / (4 * runs + 2)};
    // A few runs may lie close together by chance.
    const double spread = std::max(level.spread * slope_at(level.value), usual_spread_);
    return {
        is_logarithmic_ ? std::log(level.value + course_->least_change) : level.value / largest_,
        spread * spread / runs};
  }

  /// What nights differ by on a usual host. A measure's tolerance tells how steady it is.
  double usual_noise() const {
    if (course_->figure.kind == Figure::Kind::measure)
      return std::max(0.3 * course_->terms.tolerance, 1e-6);
    return course_->figure.is_time() ? 0.03 : 0.02;
  }

private:
  double slope_at(double value) const {
    return 1 / (is_logarithmic_ ? value + course_->least_change : largest_);
  }

  const Course* course_;
  bool is_logarithmic_ = true;
  double largest_ = 1e-300;
  double usual_spread_ = 0;
};

std::vector<double> values_without_wait(const std::vector<Build::Level>& levels) {
  std::vector<double> values;
  values.reserve(levels.size());
  for (const Build::Level& level : levels)
    values.push_back(level.without_wait.value_or(level.value));
  return values;
}

bool is_past_allowance(const Course& course, double before, double after) {
  return std::abs(after - before) > course.allowance(before) * (1 + 1e-9) + 1e-12;
}

/// Each rise or fall within [begin, end) that passes the tolerance, from its start to its turn.
void add_creeps(const Course& course, const std::vector<double>& fitted, size_t begin, size_t end,
                std::vector<Course::Change>& changes) {
  size_t low = begin;
  size_t high = begin;
  std::optional<Course::Change> open;
  for (size_t place = begin; place < end; ++place) {
    low = fitted[place] <= fitted[low] ? place : low;
    high = fitted[place] >= fitted[high] ? place : high;
    if (open && (fitted[place] - open->after) * (open->after - open->before) > 0) {
      open->until = open->surely_after = low = high = place;
      open->after = fitted[place];
      continue;
    }
    const size_t from = is_past_allowance(course, fitted[low], fitted[place]) ? low : high;
    if (!is_past_allowance(course, fitted[from], fitted[place]))
      continue;
    // What goes on from a dip that was tolerated has not passed the open one's end yet.
    if (open && (fitted[place] - fitted[from]) * (open->after - open->before) > 0)
      continue;
    if (open)
      changes.push_back(*open);
    open = {from, from + 1, place, fitted[from], fitted[place], true, from, place};
    low = high = place;
  }
  if (open)
    changes.push_back(*open);
}

/// By their places in the strand.
std::vector<Course::Change> changes_in(const Course& course, const std::vector<Segment>& segments,
                                       const std::vector<double>& fitted) {
  std::vector<Course::Change> changes;
  size_t since = 0;
  for (const Segment& segment : segments) {
    const size_t at = segment.begin;
    if (at == 0 || !is_past_allowance(course, fitted[at - 1], fitted[at]))
      continue;
    add_creeps(course, fitted, std::exchange(since, at), at, changes);
    changes.push_back({at - 1, at, at, fitted[at - 1], fitted[at], false,
                       segment.earliest_begin - 1, segment.latest_begin});
  }
  add_creeps(course, fitted, since, fitted.size(), changes);
  return changes;
}

/// Whether the last build is worse than those from `begin` on by too much for an accept.
std::optional<std::string> doubt_against(size_t begin, const Course& course,
                                         const std::vector<Build::Level>& levels,
                                         const NoiseScale& scale, const Segmentation& found,
                                         double confidence) {
  // A short, steep decline passes for noise, so no more noise than this excuses a build.
  const auto variance_of = [&](size_t place) {
    return std::min(1 / found.weights[place],
                    scale(levels[place]).variance + std::pow(2 * scale.usual_noise(), 2));
  };
  const auto trials_of = [](const Build::Level& level) {
    const auto passed = static_cast<uint64_t>(
        std::llround(std::clamp(level.value, 0.0, 1.0) * static_cast<double>(level.runs)));
    return Trials{passed, level.runs - passed};
  };
  double weight = 0;
  double value = 0;
  double scaled = 0;
  Trials earlier;
  for (size_t place = begin; place + 1 < levels.size(); ++place) {
    weight += 1 / variance_of(place);
    value += levels[place].value / variance_of(place);
    scaled += scale(levels[place]).value / variance_of(place);
    earlier = {earlier.passed + trials_of(levels[place]).passed,
               earlier.failed + trials_of(levels[place]).failed};
  }
  const Build::Level& last = levels.back();
  if (weight == 0 ||
      course.worsening(value / weight, last.value) <= course.allowance(value / weight))
    return std::nullopt;
  // Twice the margin of one test, since every figure of every sound history is asked this.
  const double margin =
      2 * score_above(1 - confidence) * std::sqrt(1 / weight + variance_of(levels.size() - 1));
  constexpr double collapse = 1.0 / 3;
  const bool is_suspect = course.figure.kind == Figure::Kind::pass_ratio
                              ? fisher_p(earlier, trials_of(last)) < (1 - confidence) / 2 ||
                                    (value / weight - last.value > collapse && earlier.failed == 0)
                              : std::abs(scale(last).value - scaled / weight) > margin;
  return is_suspect ? std::optional(fmt::format("may have gone from {} to {}",
                                                course.terms.show(value / weight),
                                                course.terms.show(last.value)))
                    : std::nullopt;
}

std::optional<std::string> doubt_of_last(const Course& course,
                                         const std::vector<Build::Level>& levels,
                                         const NoiseScale& scale, const Segmentation& found,
                                         double confidence) {
  const Build::Level& last = levels.back();
  if (course.figure.kind != Figure::Kind::stage && course.allowance(last.value) > 0 &&
      score_above(1 - confidence) * last.spread / std::sqrt(static_cast<double>(last.runs)) >
          3 * course.allowance(last.value))
    return "varies too much from run to run for so few runs";
  const auto doubt =
      doubt_against(found.segments.back().begin, course, levels, scale, found, confidence);
  return doubt ? doubt : doubt_against(levels.size() - 2, course, levels, scale, found, confidence);
}

} // namespace

double Course::allowance(double before) const {
  return std::max(terms.tolerance * std::abs(before), least_change);
}

std::optional<std::string> follow_strand(Course& course, const std::vector<Build>& builds,
                                         std::vector<size_t> strand, double alpha,
                                         double confidence) {
  std::vector<Build::Level> levels;
  std::vector<double> values;
  values.reserve(strand.size());
  for (const size_t build : strand)
    values.push_back(levels.emplace_back(builds[build].levels.at(course.figure)).value);
  const NoiseScale scale(course, levels);
  std::vector<Observation> history;
  std::ranges::transform(levels, std::back_inserter(history), scale);
  const Segmentation found = find_segments(history, scale.usual_noise(), alpha);
  auto fitted = found.fit(values);
  if (course.figure.kind == Figure::Kind::pass_ratio)
    for (double& share : fitted)
      share = std::clamp(share, 0.0, 1.0);

  const auto fitted_without_wait = found.fit(values_without_wait(levels));
  const auto is_last_worse = [&](const std::vector<double>& line, size_t than) {
    return course.worsening(line[than], line.back()) > course.allowance(line[than]);
  };

  for (Course::Change change : changes_in(course, found.segments, fitted)) {
    if (course.terms.better)
      change.is_worse = course.worsening(change.before, change.after) > 0;
    change.stands = change.is_worse == true && is_last_worse(fitted, change.from);
    if (levels.back().without_wait && !is_last_worse(fitted_without_wait, change.from))
      change.may_be_load = std::exchange(change.stands, false);
    for (size_t* place :
         {&change.from, &change.at, &change.until, &change.surely_before, &change.surely_after})
      *place = strand[*place];
    course.changes.push_back(change);
  }
  course.strands.push_back({std::move(strand), std::move(fitted)});
  return course.terms.better && levels.size() > 1
             ? doubt_of_last(course, levels, scale, found, confidence)
             : std::nullopt;
}

} // namespace bootfarm
