#pragma once

#include <cstdint>

namespace bootfarm {

/// The first integer in [first, last] for which `holds`, or last + 1.
template <class Predicate>
uint64_t first_where(uint64_t first, uint64_t last, Predicate holds) {
  for (++last; first < last;) {
    const uint64_t middle = first + (last - first) / 2;
    if (holds(middle))
      last = middle;
    else
      first = middle + 1;
  }
  return first;
}

} // namespace bootfarm
