#pragma once

#include "models/names.hpp"
#include "models/text.hpp"

namespace bootfarm {

/// Something that sets the consoles of one group of failures apart from those that passed.
struct Clue {
  enum class Kind : uint8_t { present, absent, order };

  /// The group's place among the ranked failures.
  size_t group = 0;
  Kind kind{};
  /// For an order there are two, as the failures have them.
  Words lines;
  /// The collected file that they are in; empty for the console.
  std::string file;
  /// The shares of the runs of which it is true. An order counts the runs that have both lines.
  double failed_share = 0;
  double passed_share = 0;
  /// The chance of so large a difference, if there is none.
  double p_value = 1;
};

template <>
inline constexpr auto names<Clue::Kind> = spellings("present", "absent", "order");

} // namespace bootfarm
