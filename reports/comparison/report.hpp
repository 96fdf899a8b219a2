#pragma once

#include <functional>

#include "models/comparison/comparison.hpp"
#include "reports/document.hpp"

namespace bootfarm {

struct ComparedSide {
  const Series& series;
  std::string folder;
  std::function<std::string(uint64_t run)> console_of;
};

struct ComparisonView {
  const Comparison& comparison;
  ComparedSide base;
  ComparedSide candidate;
};

Conclusion conclude(const ComparisonView& view);

/// What brought the decision about, in words.
std::vector<std::string> reasons(const Comparison& comparison);

std::string json_report(const ComparisonView& view);

} // namespace bootfarm
