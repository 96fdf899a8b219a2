#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace bootfarm {

/// The place of the first byte that `wanted` holds for, or else the size. Every byte of a console
/// passes through here, so `wanted` is asked of 16 at once, and has to work on a vector too.
template <class Wanted>
size_t find_byte(std::string_view text, Wanted wanted) {
  static_assert(std::endian::native == std::endian::little);
  using Bytes [[gnu::vector_size(16)]] = unsigned char;
  if (text.size() < sizeof(Bytes))
    return std::ranges::find_if(text, [&](unsigned char byte) { return wanted(byte); }) -
           text.begin();
  for (size_t next = 0; next < text.size(); next += sizeof(Bytes)) {
    // The last step overlaps the one before.
    const size_t at = std::min(next, text.size() - sizeof(Bytes));
    Bytes bytes;
    std::memcpy(&bytes, text.data() + at, sizeof bytes);
    const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(wanted(bytes));
    if ((low | high) != 0)
      return at + (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
  }
  return text.size();
}

} // namespace bootfarm
