#pragma once

#include "models/names.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace bootfarm {

enum class Better : uint8_t { higher, lower };
template <>
inline constexpr auto names<Better> = spellings("higher", "lower");

/// What reports and comparisons need to know of a measure. None of it bears on a run's verdict.
struct MeasureTerms {
  std::string name;
  std::string unit;
  /// Without this, a change is shown and is no regression.
  std::optional<Better> better;
  /// As a share of the value before.
  double tolerance = 0.10;

  /// Such as "20480 kB".
  std::string show(double value) const;
};

/// A number on the console, from the first group of the pattern's last match.
struct Measure {
  MeasureTerms terms;
  std::string pattern;
  std::optional<double> min;
  std::optional<double> max;
  bool optional = false;
  /// The name of the shell's job that runs its command, if it has one.
  std::string job;
};

/// To six digits, or to the unit if it has more, and with no exponent for a usual size.
std::string format_number(double value);

} // namespace bootfarm
