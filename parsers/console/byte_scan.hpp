#pragma once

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
  size_t at = 0;
  for (; at + sizeof(Bytes) <= text.size(); at += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, text.data() + at, sizeof bytes);
    const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(wanted(bytes));
    if ((low | high) != 0)
      return at + (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
  }
  while (at < text.size() && !wanted(static_cast<unsigned char>(text[at])))
    ++at;
  return at;
}

} // namespace bootfarm
