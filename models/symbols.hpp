#pragma once

#include <fmt/core.h>
#include <cstdint>
#include <iterator>
#include <map>
#include <string>

namespace bootfarm {

/// A kernel's functions, by address.
struct Symbols {
  std::map<uint64_t, std::string> starts;

  /// "cpu_do_idle+0x8", or the address alone if it lies outside the kernel.
  std::string name(uint64_t address) const {
    const auto next = starts.upper_bound(address);
    if (next == starts.begin() || next == starts.end() || next->first - address > largest_function)
      return fmt::format("{:#x}", address);
    const auto& [start, function] = *std::prev(next);
    return fmt::format("{}+{:#x}", function, address - start);
  }

  static constexpr uint64_t largest_function = 1 << 20;
};

} // namespace bootfarm
