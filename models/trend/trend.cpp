#include "models/trend/trend.hpp"

#include "models/comparison/comparison.hpp"
#include "models/trend/course.hpp"

#include <fmt/format.h>

#include <set>

namespace bootfarm {
namespace {

using Setting = std::map<std::string, std::string>;

/// Runners that are made for one job each have a new name every time, which says nothing of them.
bool are_hosts_throwaway(const std::vector<Build>& builds) {
  std::set<std::string> names;
  for (const Build& build : builds)
    names.insert(build.manifest.host.name);
  return names.size() > 2 && 2 * names.size() > builds.size();
}

/// What shifts a build's times, and is no part of its image.
Setting setting_of(const Manifest& manifest, bool is_host_named) {
  Setting setting{
      {"clock", manifest.is_from_logs() ? "saved logs" : std::string(name_of(manifest.clock))},
      {"checkpoint", manifest.checkpoint.empty() ? "none" : manifest.checkpoint}};
  if (manifest.clock == RunClock::host && !manifest.is_from_logs())
    setting.insert({{"host", is_host_named ? manifest.host.name : ""},
                    {"host CPU", manifest.host.cpu},
                    {"-j", std::to_string(manifest.jobs)}});
  return setting;
}

/// The values of a figure compare only where this is the same.
Setting strand_key(const Figure& figure, const Manifest& manifest, const Setting& setting,
                   const Words& newest_stages) {
  const size_t place = figure.place_in(manifest).value();
  Setting key = figure.is_time() ? setting : Setting{};
  if (figure.kind == Figure::Kind::measure)
    key["unit"] = manifest.measures[place].unit;
  if (figure.kind == Figure::Kind::stage && place > 0)
    key["from"] = manifest.stages[place - 1];
  // The last stage may have been renamed, but not moved.
  if (figure.kind == Figure::Kind::time && manifest.stages.back() != newest_stages.back() &&
      (std::ranges::count(newest_stages, manifest.stages.back()) > 0 ||
       std::ranges::count(manifest.stages, newest_stages.back()) > 0))
    key["to"] = manifest.stages.back();
  return key;
}

/// Each figure that any build has, by the terms of the newest that has it.
std::vector<Course> plan_courses(const Trend& trend) {
  std::vector<Course> courses;
  std::set<Figure> planned;
  const auto plan = [&](const Build& build, const Figure& figure, const MeasureTerms& terms,
                        double least) {
    if (build.levels.contains(figure) && planned.insert(figure).second)
      courses.push_back({figure, terms, least});
  };
  const Criteria& criteria = trend.criteria;
  for (auto build = trend.builds.rbegin(); build != trend.builds.rend(); ++build) {
    const Figure time{Figure::Kind::time};
    plan(*build, {Figure::Kind::pass_ratio}, {"pass_ratio", "", Better::higher, 0},
         criteria.pass_tolerance);
    plan(*build, time, {"time_s", "s", Better::lower, criteria.time_tolerance},
         criteria.allowance_s(0));
    // A short stage may double, and nobody would notice it in the boot.
    const double unnoticed =
        build->levels.contains(time) ? criteria.allowance_s(build->levels.at(time).value / 10) : 0;
    for (const std::string& stage : build->manifest.stages)
      plan(*build, {Figure::Kind::stage, stage},
           {stage, "s", Better::lower, criteria.time_tolerance}, unnoticed);
    for (const MeasureTerms& measure : build->manifest.measures)
      plan(*build, {Figure::Kind::measure, measure.name}, measure, 0);
  }
  std::ranges::stable_sort(courses, {}, [](const Course& course) { return course.figure.kind; });
  return courses;
}

/// A regression on one host is mended if a later build on another gains as much.
void settle_across_strands(Course& course) {
  std::ranges::stable_sort(course.changes, {}, &Course::Change::at);
  for (const Course::Strand& strand : course.strands)
    for (Course::Change& change : course.changes) {
      if (!change.stands || !std::ranges::binary_search(strand.builds, change.at))
        continue;
      double level = strand.fitted.back();
      for (const Course::Change& later : course.changes)
        if (later.at > strand.builds.back() && later.before != 0)
          level *= later.after / later.before;
      change.stands = course.worsening(change.before, level) > course.allowance(change.before);
    }
}

void follow_course(Trend& trend, Course& course, const std::vector<Setting>& settings,
                   double alpha) {
  const size_t newest = trend.builds.size() - 1;
  std::map<Setting, std::vector<size_t>> strands;
  size_t count = 0;
  for (size_t place = 0; const Build& build : trend.builds) {
    if (build.levels.contains(course.figure)) {
      strands[strand_key(course.figure, build.manifest, settings[place],
                         trend.builds.back().manifest.stages)]
          .push_back(place);
      ++count;
    }
    ++place;
  }
  for (const auto& [key, builds] : strands) {
    const double share = static_cast<double>(builds.size()) / static_cast<double>(count);
    const auto doubt =
        follow_strand(course, trend.builds, builds, alpha * share, trend.criteria.confidence);
    if (builds.back() == newest && doubt)
      trend.gaps.push_back(fmt::format("in the newest build, {} {}", course.terms.name, *doubt));
    if (builds.front() == newest && newest > 0 && course.figure.kind == Figure::Kind::time)
      trend.warnings.emplace_back(
          "no other build was timed as the newest was, so its times are not judged yet");
    if (builds.front() == newest && strands.size() > 1 &&
        course.figure.kind == Figure::Kind::measure && course.terms.better)
      trend.gaps.push_back(fmt::format("only the newest build has {} in '{}'", course.terms.name,
                                       course.terms.unit));
  }
  settle_across_strands(course);
  const Build& last = trend.builds.back();
  if (course.terms.better && course.figure.kind != Figure::Kind::stage &&
      !last.levels.contains(course.figure) && last.trials.passed > 0 &&
      course.figure.place_in(last.manifest))
    trend.gaps.push_back(fmt::format("the newest build has no value of {}", course.terms.name));
}

std::vector<Setting> note_settings(Trend& trend) {
  const bool is_host_named = !are_hosts_throwaway(trend.builds);
  std::vector<Setting> settings;
  for (const Build& build : trend.builds) {
    Setting now = setting_of(build.manifest, is_host_named);
    for (const auto& [what, value] : settings.empty() ? Setting{} : settings.back())
      if (now.contains(what) && now[what] != value)
        trend.new_settings.push_back({settings.size(), what, value, now[what]});
    settings.push_back(std::move(now));
  }
  return settings;
}

void note_signatures(Trend& trend) {
  std::map<std::pair<std::string_view, std::string>, Trend::Signature> all;
  for (size_t place = 0; place < trend.builds.size(); ++place)
    for (const auto& [kind, text, count] : trend.builds[place].failures) {
      Trend::Signature& seen =
          all.try_emplace({kind, text}, Trend::Signature{kind, text, place, place, 1})
              .first->second;
      seen.builds += std::exchange(seen.last, place) != place ? 1 : 0;
      seen.count += count;
    }
  for (auto& [key, signature] : all)
    trend.signatures.push_back(std::move(signature));
  std::ranges::stable_sort(trend.signatures, std::greater{}, [](const Trend::Signature& one) {
    return std::pair(one.last, one.first);
  });
}

void note_load(Trend& trend) {
  if (std::ranges::any_of(trend.courses, [](const Course& course) {
        return std::ranges::any_of(course.changes, &Course::Change::may_be_load);
      }))
    trend.gaps.emplace_back(
        "times grew while the boots waited longer for a core, so the host's load may be the cause");
}

void note_gaps(Trend& trend) {
  const Build& newest = trend.builds.back();
  const uint64_t enough = count_to_bound(0.5, trend.criteria.confidence);
  uint64_t earlier = 0;
  for (size_t place = 0; place + 1 < trend.builds.size(); ++place)
    earlier += trend.builds[place].trials.total();
  if (trend.builds.size() == 1)
    trend.gaps.emplace_back("one build shows no trend; give the campaigns of several");
  else if (std::min(earlier, newest.trials.total()) < enough)
    trend.gaps.push_back(fmt::format(
        "too few runs to tell: the newest build has {} and the others {}, and each takes {}",
        newest.trials.total(), earlier, enough));
  else if (newest.trials.passed == 0)
    trend.gaps.emplace_back("no run of the newest build passed");
  for (const std::string& gap : newest.gaps)
    trend.gaps.push_back("in the newest build, " + gap);
  if (const auto& faults = newest.manifest.faults; !faults.empty())
    trend.warnings.push_back("the newest build had a fault injected: " + faults.front());
}

} // namespace

Decision Trend::decision() const {
  const bool has_regressed = std::ranges::any_of(courses, [](const Course& course) {
    return std::ranges::any_of(course.changes, &Course::Change::stands);
  });
  return earned(has_regressed ? Decision::reject : Decision::accept, gaps);
}

std::vector<Trend> find_trends(std::vector<std::vector<Build>> histories, Tolerance given) {
  std::vector<Trend> trends;
  size_t figures = 0;
  for (std::vector<Build>& history : histories) {
    const Gate gate = history.back().manifest.gate;
    Trend& trend = trends.emplace_back(Trend{std::move(history), criteria_for(gate, gate, given)});
    trend.courses = plan_courses(trend);
    figures += trend.courses.size();
  }
  for (Trend& trend : trends) {
    note_gaps(trend);
    note_signatures(trend);
    const auto settings = note_settings(trend);
    for (Course& course : trend.courses)
      follow_course(trend, course, settings,
                    (1 - trend.criteria.confidence) / static_cast<double>(figures));
    note_load(trend);
  }
  return trends;
}

} // namespace bootfarm
