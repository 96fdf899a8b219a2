#include "reports/growth_report.hpp"

#include <numeric>

#include <fmt/core.h>

#include "models/text.hpp"
#include "reports/json.hpp"

namespace bootfarm {
namespace {

double mean_time(const std::vector<double>& times) {
  return std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
}

} // namespace

std::string text_report(const std::vector<double>& times, const std::optional<Growth>& growth) {
  if (!growth)
    return fmt::format(
        "NO GROWTH  the times of {} do not lengthen beyond chance, so the number of faults cannot "
        "be told\n"
        "  their mean is {:.4g}; go on testing and fixing, and fit again\n",
        count_of(times.size(), "failure"), mean_time(times));
  return fmt::format(
      "GROWTH  {} suggest {:.1f} faults in all, and so {:.1f} left\n  each fails at a rate of "
      "{:.4g}; {}\n"
      "  this is Jelinski and Moranda's fit, which a few more failures can move far\n",
      count_of(times.size(), "failure"), growth->faults, growth->faults_left, growth->phi,
      growth->next_time
          ? fmt::format("the next failure is expected after {:.4g}", *growth->next_time)
          : "no further failure is expected");
}

std::string json_report(const std::vector<double>& times, const std::optional<Growth>& growth) {
  return json_line({{"format", 1},
                    {"failures", times.size()},
                    {"mean_time", mean_time(times)},
                    {"growth", growth.has_value()},
                    {"faults", growth ? Json(growth->faults) : Json()},
                    {"faults_left", growth ? Json(growth->faults_left) : Json()},
                    {"phi", growth ? Json(growth->phi) : Json()},
                    {"next_time", growth ? or_null(growth->next_time) : Json()}});
}

} // namespace bootfarm
