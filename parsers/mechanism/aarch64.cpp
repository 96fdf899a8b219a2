#include "parsers/mechanism/capstone.hpp"
#include "parsers/mechanism/instruction_sets.hpp"
#include "parsers/pattern.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace bootfarm::mechanism {
namespace {

class AArch64 : public InstructionSet {
public:
  std::vector<Instruction> decode(std::string_view code, uint64_t address) const override {
    std::vector<Instruction> all;
    // The registers that hold the page of an address, to which the rest is added.
    uint64_t pages = 0;
    for (; code.size() >= 4; code.remove_prefix(4), address += 4) {
      Instruction& one =
          all.emplace_back(Instruction{Kind::data, address, std::string(code.substr(0, 4))});
      const cs_insn* decoded = capstone_.first_of(code, address);
      if (decoded == nullptr)
        continue;
      describe(*decoded, one);
      if (one.kind == Kind::arithmetic && (one.reads & pages) != 0)
        one.kind = Kind::other;
      pages = decoded->id == ARM64_INS_ADRP ? pages | one.writes : pages & ~one.writes;
    }
    return all;
  }

  uint64_t argument_registers() const override { return 0xffULL | 0xffULL << 32; }
  uint64_t result_registers() const override { return 1ULL | 1ULL << 32; }
  std::string nothing(size_t size) const override { return bytes_of(0xd503201f, 4, size); }

  std::optional<std::string> with_wrong_constant(const Instruction& one) const override {
    const uint32_t word = word_of(one.bytes);
    // A zero is stored from the zero register, and the return address takes its place.
    if (one.kind == Kind::store_constant)
      return bytes_of(with_field(word, 0, 5, 30), 4);
    const bool is_wide_move = field(word, 23, 6) == 0b100101;
    return is_wide_move ? std::optional(bytes_of(word ^ 0xffU << 5, 4)) : std::nullopt;
  }

  std::optional<std::string> with_slot(const Instruction& load, int64_t slot) const override {
    const uint32_t word = word_of(load.bytes);
    const int64_t step = slot - load.slot.value();
    if (field(word, 24, 2) == 1) {
      const int64_t scaled = field(word, 10, 12) + step / load.slot_size;
      return step % load.slot_size == 0 && scaled >= 0 && scaled < 4096
                 ? std::optional(bytes_of(with_field(word, 10, 12, scaled), 4))
                 : std::nullopt;
    }
    const int64_t offset = sign_extended(field(word, 12, 9), 9) + step;
    return offset >= -256 && offset < 256
               ? std::optional(bytes_of(with_field(word, 12, 9, offset), 4))
               : std::nullopt;
  }

  std::optional<std::string> without_arithmetic(const Instruction& arithmetic) const override {
    const uint32_t word = word_of(arithmetic.bytes);
    // The first operand is copied: by `fmov` of the same precision, or by `orr` with zero.
    if (field(word, 24, 5) == 0b11110)
      return bytes_of(0x1e204000 | (word & 0x00c003ff), 4);
    return bytes_of(0x2a0003e0 | (word & 0x8000001f) | field(word, 5, 5) << 16, 4);
  }

private:
  using Kind = Instruction::Kind;

  /// None for the stack and frame pointers, the return address and zero.
  static uint64_t register_bit(unsigned number) {
    for (const unsigned first : {ARM64_REG_X0, ARM64_REG_W0})
      if (number >= first && number <= first + 28)
        return 1ULL << (number - first);
    for (const unsigned first :
         {ARM64_REG_B0, ARM64_REG_H0, ARM64_REG_S0, ARM64_REG_D0, ARM64_REG_Q0, ARM64_REG_V0})
      if (number >= first && number < first + 32)
        return 1ULL << (32 + number - first);
    return 0;
  }

  static bool is_frame(unsigned number) {
    return number == ARM64_REG_SP || number == ARM64_REG_X29;
  }

  static Kind kind_of(const cs_insn& code) {
    static const std::array<std::pair<Pattern, Kind>, 9> kinds{
        {{Pattern(R"(^(?:b\.\w+|[ct]bn?z)$)"), Kind::branch},
         {Pattern("^br?$"), Kind::jump},
         {Pattern("^blr?$"), Kind::call},
         {Pattern("^ret"), Kind::ret},
         {Pattern("^nop$"), Kind::nop},
         {Pattern("^stu?r[bh]?$"), Kind::store},
         {Pattern("^ldu?rs?[bhw]?$"), Kind::load},
         {Pattern("^(?:f?mov|mov[zn]|[su]xt[bhw])$"), Kind::move},
         {Pattern("^(?:add|sub|mul|[su]div|and|orr|eor|ls[lr]|asr|f(?:add|sub|mul|div))$"),
          Kind::arithmetic}}};
    const auto* const found = std::ranges::find_if(
        kinds, [&](const auto& kind) { return kind.first.matches(code.mnemonic); });
    return found == kinds.end() ? Kind::other : found->second;
  }

  /// Capstone's own account of what is read and written is wrong for comparisons and others.
  static size_t results_of(std::string_view name, Kind kind) {
    if (name.starts_with("ldp") || name.starts_with("ldnp"))
      return 2;
    const bool only_reads = kind == Kind::branch || kind == Kind::jump || kind == Kind::call ||
                            kind == Kind::ret || name.starts_with("st") ||
                            name.find("cmp") != name.npos || name.ends_with("cmn") || name == "tst";
    return only_reads ? 0 : 1;
  }

  static void describe(const cs_insn& code, Instruction& one) {
    const std::span operands(code.detail->arm64.operands, code.detail->arm64.op_count);
    one.kind = kind_of(code);
    const size_t results = results_of(code.mnemonic, one.kind);
    bool reads_frame = false;
    for (size_t i = 0; const cs_arm64_op& operand : operands) {
      if (operand.type == ARM64_OP_REG)
        (i < results ? one.writes : one.reads) |= register_bit(operand.reg);
      if (operand.type == ARM64_OP_MEM)
        one.reads |= register_bit(operand.mem.base) | register_bit(operand.mem.index);
      if (operand.type == ARM64_OP_IMM && one.kind >= Kind::branch && one.kind <= Kind::call)
        one.target = operand.imm;
      reads_frame = reads_frame || (operand.type == ARM64_OP_REG && is_frame(operand.reg));
      ++i;
    }
    one.reads |= code.id == ARM64_INS_MOVK ? one.writes : 0;
    if (operands.size() > 1 && operands[0].type == ARM64_OP_REG)
      refine(code, operands, reads_frame, one);
  }

  static void refine(const cs_insn& code, std::span<const cs_arm64_op> operands, bool reads_frame,
                     Instruction& one) {
    const unsigned first = operands[0].reg;
    const auto is_zero = [](const cs_arm64_op& operand) {
      return operand.type == ARM64_OP_REG &&
             (operand.reg == ARM64_REG_WZR || operand.reg == ARM64_REG_XZR);
    };
    const auto memory = std::ranges::find(operands, ARM64_OP_MEM, &cs_arm64_op::type);
    const bool is_in_frame = memory != operands.end() && is_frame(memory->mem.base);
    if (is_frame(first) || first == ARM64_REG_X30 ||
        (is_in_frame && (code.detail->arm64.writeback || code.id == ARM64_INS_LDP))) {
      one.kind = one.kind == Kind::branch ? one.kind : Kind::frame;
    } else if ((one.kind == Kind::move && operands[1].type != ARM64_OP_REG) ||
               (one.kind == Kind::arithmetic && is_zero(operands[1]))) {
      one.kind = Kind::constant;
    } else if (reads_frame || code.detail->arm64.writeback ||
               operands[0].vas != ARM64_VAS_INVALID) {
      one.kind = one.kind == Kind::branch ? one.kind : Kind::other;
    } else if (one.kind == Kind::store) {
      one.stored = register_bit(first);
      one.kind = is_zero(operands[0]) ? Kind::store_constant : Kind::store;
    }
    if (is_in_frame && memory->mem.index == ARM64_REG_INVALID && one.kind >= Kind::store_constant &&
        one.kind <= Kind::load) {
      one.slot = memory->mem.disp + (memory->mem.base == ARM64_REG_SP ? 0 : frame_pointer_slots);
      one.slot_size = static_cast<uint8_t>(first >= ARM64_REG_Q0 && first <= ARM64_REG_Q31
                                               ? 16
                                               : 1U << field(word_of(one.bytes), 30, 2));
    }
  }

  Disassembler capstone_{CS_ARCH_ARM64, CS_MODE_ARM};
};

} // namespace

const InstructionSet& aarch64() {
  static const AArch64 set;
  return set;
}

} // namespace bootfarm::mechanism
