#include "models/profile/measure.hpp"

#include <fmt/format.h>

#include <cmath>

namespace bootfarm {

std::string format_number(double value) {
  return std::abs(value) >= 1e5 && std::abs(value) < 1e15 ? fmt::format("{:.0f}", value)
                                                          : fmt::format("{:.6g}", value);
}

std::string MeasureTerms::show(double value) const {
  return format_number(value) + (unit.empty() ? "" : " " + unit);
}

} // namespace bootfarm
