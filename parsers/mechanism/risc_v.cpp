// Capstone 4 cannot read RISC-V. Each compressed instruction is read as the one that it stands for.

#include "parsers/mechanism/instruction_sets.hpp"

#include <array>
#include <utility>

namespace bootfarm::mechanism {
namespace {

/// The fields of an instruction. Floating-point registers count from 32, and 0 is none.
struct RiscvFields {
  Instruction::Kind kind = Instruction::Kind::other;
  unsigned to = 0;
  unsigned first = 0;
  unsigned second = 0;
  int64_t immediate = 0;
  /// Of a load or a store.
  uint8_t size = 0;
  /// It sets the upper part of a constant or an address.
  bool is_upper = false;
};

class RiscV : public InstructionSet {
public:
  explicit RiscV(bool has_64_bits) : has_64_bits_(has_64_bits) {}

  std::vector<Instruction> decode(std::string_view code, uint64_t address) const override {
    std::vector<Instruction> all;
    bool has_frame_pointer = false;
    uint64_t uppers = 0;
    while (code.size() >= 2) {
      const size_t size = (code[0] & 3) == 3 ? 4 : 2;
      if (code.size() < size)
        break;
      const RiscvFields fields = fields_of(code.substr(0, size));
      has_frame_pointer =
          has_frame_pointer || (fields.to == s0 && fields.first == sp && fields.kind != Kind::load);
      Instruction& one = all.emplace_back(describe(fields, has_frame_pointer, address));
      one.bytes = code.substr(0, size);
      if (one.kind == Kind::arithmetic && (one.reads & uppers) != 0)
        one.kind = Kind::other;
      uppers = fields.is_upper ? uppers | one.writes : uppers & ~one.writes;
      code.remove_prefix(size);
      address += size;
    }
    return all;
  }

  uint64_t argument_registers() const override { return 0xffULL << 10 | 0xffULL << 42; }
  uint64_t result_registers() const override { return 1ULL << 10 | 1ULL << 42; }
  // A processor without compressed instructions has only code whose sizes take the long one.
  std::string nothing(size_t size) const override {
    return size % 4 == 0 ? bytes_of(0x13, 4, size) : bytes_of(0x1, 2, size);
  }

  std::optional<std::string> with_wrong_constant(const Instruction& one) const override {
    const uint32_t word = word_of(one.bytes);
    const bool is_short = one.bytes.size() == 2;
    // A zero is stored from the zero register, and the return address takes its place.
    if (one.kind == Kind::store_constant)
      return bytes_of(with_field(word, is_short ? 2 : 20, 5, ra), one.bytes.size());
    return bytes_of(word ^ (is_short ? 0x1fU << 2 : 0xffU << 20), one.bytes.size());
  }

  std::optional<std::string> with_slot(const Instruction& load, int64_t slot) const override {
    const int64_t offset = fields_of(load.bytes).immediate + slot - load.slot.value();
    if (load.bytes.size() == 2 || offset < -2048 || offset >= 2048)
      return std::nullopt;
    return bytes_of(with_field(word_of(load.bytes), 20, 12, offset), 4);
  }

  std::optional<std::string> without_arithmetic(const Instruction& arithmetic) const override {
    const RiscvFields fields = fields_of(arithmetic.bytes);
    if (fields.to == fields.first)
      return nothing(arithmetic.bytes.size());
    return bytes_of(0x13 | fields.to << 7 | fields.first << 15, 4);
  }

private:
  using Kind = Instruction::Kind;
  static constexpr unsigned ra = 1;
  static constexpr unsigned sp = 2;
  static constexpr unsigned s0 = 8;
  static constexpr unsigned floating = 32;

  /// Gathers an immediate. Each piece is a place in the word, its bits, and their place in the
  /// value.
  static uint32_t gather(uint32_t word, std::initializer_list<std::array<unsigned, 3>> pieces) {
    uint32_t value = 0;
    for (const auto& [lowest, bits, place] : pieces)
      value |= field(word, lowest, bits) << place;
    return value;
  }

  static RiscvFields addition(unsigned to, unsigned from, int64_t immediate) {
    return {to == 0          ? Kind::nop
            : from == 0      ? Kind::constant
            : immediate == 0 ? Kind::move
                             : Kind::arithmetic,
            to, from, 0, immediate};
  }

  static RiscvFields transfer(unsigned link, unsigned through, int64_t offset) {
    return {link != 0 ? Kind::call : through == ra ? Kind::ret : Kind::jump, 0, through, 0, offset};
  }

  static RiscvFields long_fields(uint32_t word) {
    const unsigned to = field(word, 7, 5);
    const unsigned first = field(word, 15, 5);
    const unsigned second = field(word, 20, 5);
    const unsigned function = field(word, 12, 3);
    const auto size = static_cast<uint8_t>(1U << (function & 3U));
    const int64_t immediate = sign_extended(field(word, 20, 12), 12);
    const unsigned bank = (word & 4U) != 0 ? floating : 0;
    const bool compares = function == 2 || function == 3;
    switch (field(word, 0, 7)) {
      case 0x03:
      case 0x07:
        return {Kind::load, to + bank, first, 0, immediate, size};
      case 0x23:
      case 0x27:
        return {Kind::store,
                0,
                first,
                second + bank,
                sign_extended(gather(word, {{7, 5, 0}, {25, 7, 5}}), 12),
                size};
      case 0x13:
      case 0x1b:
        return function == 0 ? addition(to, first, immediate)
                             : RiscvFields{compares ? Kind::other : Kind::arithmetic, to, first};
      case 0x33:
      case 0x3b:
        return {compares || first == 0 ? Kind::other : Kind::arithmetic, to, first, second};
      case 0x17:
      case 0x37:
        return {.to = to, .is_upper = true};
      case 0x63:
        return {Kind::branch, 0, first, second,
                sign_extended(gather(word, {{8, 4, 1}, {25, 6, 5}, {7, 1, 11}, {31, 1, 12}}), 13)};
      case 0x6f:
        return transfer(
            to, 0,
            sign_extended(gather(word, {{21, 10, 1}, {20, 1, 11}, {12, 8, 12}, {31, 1, 20}}), 21));
      case 0x67:
        return transfer(to, first, 0);
      case 0x43:
      case 0x47:
      case 0x4b:
      case 0x4f:
        return {Kind::other, to + floating, first + floating, second + floating};
      case 0x53:
        return floating_fields(word);
      default:
        return {Kind::other, to, first};
    }
  }

  static RiscvFields floating_fields(uint32_t word) {
    const unsigned operation = field(word, 27, 5);
    const bool gives_integer = operation == 0x14 || operation == 0x18 || operation == 0x1c;
    const bool takes_integer = operation == 0x1a || operation == 0x1e;
    const bool takes_two = operation <= 5 || operation == 0x14;
    const bool copies = operation == 4 || operation == 0x1c || operation == 0x1e;
    return {copies ? Kind::move : Kind::other, field(word, 7, 5) + (gives_integer ? 0 : floating),
            field(word, 15, 5) + (takes_integer ? 0 : floating),
            takes_two ? field(word, 20, 5) + floating : 0};
  }

  /// A load or a store of quadrant 0 or 2.
  RiscvFields short_access(uint32_t word, bool is_on_stack) const {
    const unsigned function = field(word, 13, 3);
    const bool stores = function > 4;
    const bool is_double = (function & 3U) == 1 || ((function & 3U) == 3 && has_64_bits_);
    const unsigned bank =
        (function & 3U) == 1 || ((function & 3U) == 3 && !has_64_bits_) ? floating : 0;
    const unsigned value =
        bank + (is_on_stack ? field(word, stores ? 2 : 7, 5) : 8 + field(word, 2, 3));
    uint32_t offset = is_double ? gather(word, {{10, 3, 3}, {5, 2, 6}})
                                : gather(word, {{6, 1, 2}, {10, 3, 3}, {5, 1, 6}});
    if (is_on_stack && stores)
      offset =
          is_double ? gather(word, {{10, 3, 3}, {7, 3, 6}}) : gather(word, {{9, 4, 2}, {7, 2, 6}});
    else if (is_on_stack)
      offset = is_double ? gather(word, {{5, 2, 3}, {12, 1, 5}, {2, 3, 6}})
                         : gather(word, {{4, 3, 2}, {12, 1, 5}, {2, 2, 6}});
    return {stores ? Kind::store : Kind::load,
            stores ? 0 : value,
            is_on_stack ? sp : 8 + field(word, 7, 3),
            stores ? value : 0,
            offset,
            static_cast<uint8_t>(is_double ? 8 : 4)};
  }

  RiscvFields short_fields(uint32_t word) const {
    const unsigned whole = field(word, 7, 5);
    const unsigned near = 8 + field(word, 7, 3);
    const unsigned other = field(word, 2, 5);
    const int64_t small = sign_extended(gather(word, {{2, 5, 0}, {12, 1, 5}}), 6);
    const int64_t far = sign_extended(gather(word, {{3, 3, 1},
                                                    {11, 1, 4},
                                                    {2, 1, 5},
                                                    {7, 1, 6},
                                                    {6, 1, 7},
                                                    {9, 2, 8},
                                                    {8, 1, 10},
                                                    {12, 1, 11}}),
                                      12);
    // By the quadrant, and then the function.
    switch (field(word, 0, 2) * 0x10 + field(word, 13, 3)) {
      case 0x00:
        return {word == 0 ? Kind::data : Kind::other, 8 + field(word, 2, 3), sp};
      case 0x04:
        return {};
      case 0x10:
        return addition(whole, whole, small);
      case 0x11:
        return has_64_bits_ ? addition(whole, whole, small) : transfer(ra, 0, far);
      case 0x12:
        return addition(whole, 0, small);
      case 0x13:
        return {.to = whole, .is_upper = true};
      case 0x14:
        return {Kind::arithmetic, near, near, field(word, 10, 2) == 3 ? 8 + field(word, 2, 3) : 0};
      case 0x15:
        return transfer(0, 0, far);
      case 0x16:
      case 0x17:
        return {Kind::branch, 0, near, 0,
                sign_extended(
                    gather(word, {{3, 2, 1}, {10, 2, 3}, {2, 1, 5}, {5, 2, 6}, {12, 1, 8}}), 9)};
      case 0x20:
        return {Kind::arithmetic, whole, whole};
      case 0x24:
        if (other == 0)
          return whole == 0 ? RiscvFields{} : transfer(field(word, 12, 1), whole, 0);
        return field(word, 12, 1) == 0 ? RiscvFields{Kind::move, whole, other}
                                       : RiscvFields{Kind::arithmetic, whole, whole, other};
      default:
        return short_access(word, field(word, 0, 2) == 2);
    }
  }

  RiscvFields fields_of(std::string_view bytes) const {
    return bytes.size() == 4 ? long_fields(word_of(bytes)) : short_fields(word_of(bytes));
  }

  static Instruction describe(const RiscvFields& fields, bool has_frame_pointer, uint64_t address) {
    const auto is_frame = [&](unsigned number) {
      return number == sp || (number == s0 && has_frame_pointer);
    };
    const auto bit = [&](unsigned number) {
      return number <= ra || is_frame(number) ? 0 : 1ULL << number;
    };
    Instruction one{
        fields.kind, address, {}, bit(fields.first) | bit(fields.second), bit(fields.to)};
    const bool is_access = fields.kind == Kind::load || fields.kind == Kind::store;
    if (fields.kind == Kind::branch ||
        ((fields.kind == Kind::jump || fields.kind == Kind::call) && fields.first == 0)) {
      one.target = address + fields.immediate;
    } else if (is_frame(fields.to) || (is_access && (fields.to == ra || fields.second == ra))) {
      one.kind = Kind::frame;
    } else if (!is_access && is_frame(fields.first)) {
      one.kind = Kind::other;
    } else if (is_access && is_frame(fields.first)) {
      one.slot = fields.immediate + (fields.first == sp ? 0 : frame_pointer_slots);
      one.slot_size = fields.size;
    }
    if (one.kind == Kind::store) {
      one.stored = bit(fields.second);
      one.kind = fields.second == 0 ? Kind::store_constant : Kind::store;
    }
    return one;
  }

  bool has_64_bits_;
};

} // namespace

const InstructionSet& risc_v(bool has_64_bits) {
  static const RiscV narrow(false);
  static const RiscV wide(true);
  return has_64_bits ? wide : narrow;
}

} // namespace bootfarm::mechanism
