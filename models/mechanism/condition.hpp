#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

namespace bootfarm::mechanism {

/// One conditional branch of a chain. Places are those of instructions in their function.
struct Branch {
  /// Where its comparison begins.
  size_t start = 0;
  size_t taken = 0;
  size_t fallen = 0;
};

enum class Joint : unsigned char { by_and, by_or };

/// The condition that a chain of branches begins with, as && and || would have built it.
struct Condition {
  /// One for each of its branches. None for one whose clause stays if that branch is never taken.
  std::vector<std::optional<Joint>> clauses;
};

/// The last branch of a condition leaves it as false, unless it goes back, as a loop's does.
Condition read_condition(const std::vector<Branch>& chain);

} // namespace bootfarm::mechanism
