#include "reports/trend/report.hpp"

#include <fmt/format.h>

namespace bootfarm {

Plot course_plot(const Trend& trend, const Course& course) {
  constexpr size_t most_marks = 8;
  // Folders share a long start, and differ at their ends.
  const auto short_name = [&](size_t place) {
    const Build& build = trend.builds[place];
    return std::string(
        clip(build.name == build.folder ? build.name.substr(build.name.rfind('/') + 1) : build.name,
             24));
  };
  Plot plot{
      course.figure.kind == Figure::Kind::stage ? "stage " + course.terms.name : course.terms.name,
      {.label =
           fmt::format("build, from {} to {}", short_name(0), short_name(trend.builds.size() - 1)),
       .counts = true},
      {.label = course.terms.unit},
      {{.ink = Plot::Ink::eighth}}};
  for (const Course::Strand& strand : course.strands) {
    Plot::Layer level;
    for (size_t i = 0; const size_t place : strand.builds) {
      const auto x = static_cast<double>(place + 1);
      plot.layers.front().dots.push_back({x, trend.builds[place].levels.at(course.figure).value});
      level.line.push_back({x, strand.fitted.at(i++)});
    }
    plot.layers.push_back(std::move(level));
  }
  for (const Course::Change& change : course.changes) {
    plot.layers.push_back({.ink = !change.is_worse   ? Plot::Ink::second
                                  : *change.is_worse ? Plot::Ink::bad
                                                     : Plot::Ink::fourth,
                           .line = {{static_cast<double>(change.from + 1), change.before},
                                    {static_cast<double>(change.until + 1), change.after}}});
    if (plot.rules.size() < most_marks)
      plot.rules.push_back({(change.is_creep ? "creeps from " : "") + short_name(change.at),
                            static_cast<double>(change.at) + 0.5, true});
  }
  for (size_t last = 0; const Trend::NewSetting& setting : trend.new_settings)
    if (course.figure.is_time() && plot.rules.size() < most_marks &&
        std::exchange(last, setting.at) != setting.at)
      plot.rules.push_back({"new " + setting.what, static_cast<double>(setting.at) + 0.5, true});
  return plot;
}

} // namespace bootfarm
