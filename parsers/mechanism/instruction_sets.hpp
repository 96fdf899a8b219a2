#pragma once

#include "models/mechanism/code.hpp"

namespace bootfarm::mechanism {

const InstructionSet& x86_64();
const InstructionSet& aarch64();
const InstructionSet& arm(bool is_thumb);
const InstructionSet& risc_v(bool has_64_bits);

// Plumbing for those whose instructions are little-endian words.

inline uint32_t word_of(std::string_view bytes) {
  uint32_t word = 0;
  for (size_t i = 0; i < bytes.size() && i < 4; ++i)
    word |= uint32_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  return word;
}

/// `word`, which has `width` bytes, as often as it fits in `size`.
inline std::string bytes_of(uint32_t word, size_t width, size_t size = 0) {
  std::string bytes(size > 0 ? size : width, '\0');
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<char>(word >> (8 * (i % width)));
  return bytes;
}

constexpr uint32_t field(uint32_t word, unsigned lowest, unsigned bits) {
  return word >> lowest & ((1U << bits) - 1);
}

constexpr uint32_t with_field(uint32_t word, unsigned lowest, unsigned bits, uint64_t value) {
  const uint32_t mask = ((1U << bits) - 1) << lowest;
  return (word & ~mask) | (static_cast<uint32_t>(value) << lowest & mask);
}

constexpr int64_t sign_extended(uint32_t value, unsigned bits) {
  return static_cast<int64_t>(value) - (int64_t{field(value, bits - 1, 1)} << bits);
}

/// Keeps the slots that count from the frame pointer far from those that count from the stack's.
constexpr int64_t frame_pointer_slots = int64_t{1} << 40;

} // namespace bootfarm::mechanism
