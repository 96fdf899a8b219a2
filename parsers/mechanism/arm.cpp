#include "parsers/mechanism/capstone.hpp"
#include "parsers/mechanism/instruction_sets.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace bootfarm::mechanism {
namespace {

/// What the decoding of one function has learnt so far.
struct ArmFunction {
  /// The halfwords that are literals or tables. They come after the instructions that use them.
  std::set<uint64_t> data;
  unsigned frame_pointer = ARM_REG_INVALID;

  bool is_frame(unsigned number) const {
    return number == ARM_REG_SP || (number == frame_pointer && number != ARM_REG_INVALID);
  }
};

class Arm : public InstructionSet {
public:
  explicit Arm(bool is_thumb)
      : is_thumb_(is_thumb), capstone_(CS_ARCH_ARM, is_thumb ? CS_MODE_THUMB : CS_MODE_ARM) {}

  std::vector<Instruction> decode(std::string_view code, uint64_t address) const override {
    const size_t unit = is_thumb_ ? 2 : 4;
    std::vector<Instruction> all;
    ArmFunction function;
    while (code.size() >= unit) {
      const cs_insn* decoded =
          function.data.contains(address) ? nullptr : capstone_.first_of(code, address);
      Instruction& one = all.emplace_back(
          Instruction{Kind::data, address,
                      std::string(code.substr(0, decoded != nullptr ? decoded->size : unit))});
      code.remove_prefix(one.bytes.size());
      address = one.end();
      if (decoded == nullptr)
        continue;
      describe(*decoded, function, one);
      note_data(*decoded, code, function);
    }
    return all;
  }

  uint64_t argument_registers() const override { return 0xfULL | 0xffULL << 16; }
  uint64_t result_registers() const override { return 1ULL | 1ULL << 16; }
  // `mov r0, r0` on Arm would look like a use of a result.
  std::string nothing(size_t size) const override {
    return is_thumb_ ? bytes_of(0xbf00, 2, size) : bytes_of(0xe1a0c00c, 4, size);
  }

  std::optional<std::string> with_wrong_constant(const Instruction& one) const override {
    // In a wide Thumb instruction, the second halfword has the low byte.
    return bytes_of(word_of(one.bytes) ^ (is_thumb_ && one.bytes.size() == 4 ? 0xff0000U : 0xffU),
                    one.bytes.size());
  }

  std::optional<std::string> with_slot(const Instruction& load, int64_t slot) const override {
    const uint32_t word = word_of(load.bytes);
    const auto moved = [&](unsigned lowest, unsigned bits,
                           int64_t scale) -> std::optional<std::string> {
      const int64_t step = slot - load.slot.value();
      const int64_t offset = field(word, lowest, bits) + step / scale;
      if (step % scale != 0 || offset < 0 || offset >= 1 << bits)
        return std::nullopt;
      return bytes_of(with_field(word, lowest, bits, offset), load.bytes.size());
    };
    if (!is_thumb_)
      return field(word, 25, 3) == 0b010 ? moved(0, 12, field(word, 23, 1) != 0 ? 1 : -1)
                                         : std::nullopt;
    if (load.bytes.size() == 2)
      return field(word, 12, 4) == 0b1001 ? moved(0, 8, 4) : moved(6, 5, load.slot_size);
    return field(word, 9, 7) == 0b1111100 && field(word, 7, 1) != 0 ? moved(16, 12, 1)
                                                                    : std::nullopt;
  }

  std::optional<std::string> without_arithmetic(const Instruction& arithmetic) const override {
    const cs_insn* code = capstone_.first_of(arithmetic.bytes, arithmetic.address);
    if (code == nullptr)
      return std::nullopt;
    const cs_arm& arm = code->detail->arm;
    const unsigned to = arm.operands[0].reg - ARM_REG_R0;
    const unsigned from = arm.op_count > 2 ? arm.operands[1].reg - ARM_REG_R0 : to;
    if (to > 12 || from > 12)
      return std::nullopt;
    if (!is_thumb_)
      return bytes_of(0xe1a00000 | to << 12 | from, 4);
    return bytes_of(0xbf004600 | (to & 8U) << 4 | from << 3 | (to & 7U), arithmetic.bytes.size());
  }

private:
  using Kind = Instruction::Kind;

  static uint64_t register_bit(unsigned number) {
    if (number >= ARM_REG_R0 && number <= ARM_REG_R12)
      return 1ULL << (number - ARM_REG_R0);
    if (number >= ARM_REG_S0 && number <= ARM_REG_S31)
      return 1ULL << (16 + (number - ARM_REG_S0) / 2);
    return number >= ARM_REG_D0 && number <= ARM_REG_D31 ? 1ULL << (16 + number - ARM_REG_D0) : 0;
  }

  /// With the bytes that it moves, if it is a load or a store.
  static std::pair<Kind, uint8_t> kind_of(unsigned id) {
    static const std::map<unsigned, std::pair<Kind, uint8_t>> kinds = [] {
      std::map<unsigned, std::pair<Kind, uint8_t>> all{
          {ARM_INS_STR, {Kind::store, 4}},  {ARM_INS_STRH, {Kind::store, 2}},
          {ARM_INS_STRB, {Kind::store, 1}}, {ARM_INS_STRD, {Kind::store, 8}},
          {ARM_INS_VSTR, {Kind::store, 8}}, {ARM_INS_LDR, {Kind::load, 4}},
          {ARM_INS_LDRH, {Kind::load, 2}},  {ARM_INS_LDRSH, {Kind::load, 2}},
          {ARM_INS_LDRB, {Kind::load, 1}},  {ARM_INS_LDRSB, {Kind::load, 1}}};
      const auto add = [&](Kind kind, std::initializer_list<unsigned> ids) {
        for (const unsigned one : ids)
          all[one] = {kind, 0};
      };
      add(Kind::jump, {ARM_INS_B, ARM_INS_BX, ARM_INS_TBB, ARM_INS_TBH});
      add(Kind::branch, {ARM_INS_CBZ, ARM_INS_CBNZ});
      add(Kind::call, {ARM_INS_BL, ARM_INS_BLX});
      add(Kind::frame, {ARM_INS_PUSH, ARM_INS_POP, ARM_INS_VPUSH, ARM_INS_VPOP});
      add(Kind::move, {ARM_INS_MOV, ARM_INS_MOVW, ARM_INS_MVN, ARM_INS_VMOV, ARM_INS_UXTB,
                       ARM_INS_UXTH, ARM_INS_SXTB, ARM_INS_SXTH});
      add(Kind::arithmetic, {ARM_INS_ADD, ARM_INS_ADDW, ARM_INS_SUB, ARM_INS_SUBW, ARM_INS_MUL,
                             ARM_INS_SDIV, ARM_INS_UDIV, ARM_INS_AND, ARM_INS_ORR, ARM_INS_EOR,
                             ARM_INS_BIC, ARM_INS_LSL, ARM_INS_LSR, ARM_INS_ASR});
      return all;
    }();
    return kinds.contains(id) ? kinds.at(id) : std::pair<Kind, uint8_t>(Kind::other, 0);
  }

  /// Capstone's own account of what is read and written is wrong for several instructions.
  static void note_registers(const cs_insn& code, std::span<const cs_arm_op> operands,
                             Instruction& one) {
    const std::string_view name = code.mnemonic;
    const auto is_any_of = [&](std::initializer_list<std::string_view> starts) {
      return std::ranges::any_of(starts,
                                 [&](std::string_view start) { return name.starts_with(start); });
    };
    const bool only_reads = (one.kind >= Kind::branch && one.kind <= Kind::call) ||
                            is_any_of({"st", "vst", "cm", "vcmp", "tst", "teq", "push", "vpush"});
    const size_t results = only_reads                              ? 0
                           : is_any_of({"pop", "vpop"})            ? SIZE_MAX
                           : is_any_of({"ldrd", "umull", "smull"}) ? 2
                                                                   : 1;
    for (size_t i = 0; const cs_arm_op& operand : operands) {
      if (operand.type == ARM_OP_REG)
        (i < results ? one.writes : one.reads) |= register_bit(operand.reg);
      if (operand.type == ARM_OP_MEM)
        one.reads |= register_bit(operand.mem.base) | register_bit(operand.mem.index);
      ++i;
    }
    if ((one.kind == Kind::arithmetic && operands.size() == 2 &&
         operands[1].shift.type == ARM_SFT_INVALID) ||
        code.id == ARM_INS_MOVT)
      one.reads |= one.writes;
  }

  static void describe(const cs_insn& code, ArmFunction& function, Instruction& one) {
    const cs_arm& arm = code.detail->arm;
    const std::span operands(arm.operands, arm.op_count);
    const auto names = [&](unsigned number) {
      return std::ranges::any_of(operands, [&](const cs_arm_op& operand) {
        return operand.type == ARM_OP_REG && static_cast<unsigned>(operand.reg) == number;
      });
    };
    std::tie(one.kind, one.slot_size) = kind_of(code.id);
    note_registers(code, operands, one);
    const unsigned first =
        !operands.empty() && operands[0].type == ARM_OP_REG ? operands[0].reg : 0;
    if (one.kind >= Kind::branch && one.kind <= Kind::call && !operands.empty() &&
        operands.back().type == ARM_OP_IMM)
      one.target = static_cast<uint32_t>(operands.back().imm);
    if ((one.kind == Kind::move || code.id == ARM_INS_ADD) &&
        (first == ARM_REG_R7 || first == ARM_REG_R11) && names(ARM_REG_SP))
      function.frame_pointer = first;

    if (std::string_view(code.mnemonic).starts_with("nop"))
      one.kind = Kind::nop;
    else if ((code.id == ARM_INS_POP && names(ARM_REG_PC)) ||
             (code.id == ARM_INS_BX && first == ARM_REG_LR) ||
             (first == ARM_REG_PC && one.kind == Kind::load && arm.writeback))
      one.kind = Kind::ret;
    else if (first == ARM_REG_PC)
      one.kind = Kind::jump;
    else if (one.kind < Kind::branch && function.is_frame(first))
      one.kind = Kind::frame;
    else if (one.kind == Kind::move && operands.size() == 2 && operands[1].type == ARM_OP_IMM &&
             code.id != ARM_INS_VMOV)
      one.kind = Kind::constant;
    else if (one.kind < Kind::branch &&
             (arm.writeback || names(ARM_REG_PC) || names(ARM_REG_SP) ||
              (function.frame_pointer != 0 && names(function.frame_pointer))))
      one.kind = Kind::other;
    // Nothing under a condition is changed, since an IT block counts its instructions.
    if (arm.cc != ARM_CC_AL && arm.cc != ARM_CC_INVALID && code.id != ARM_INS_IT) {
      one.reads |= one.writes;
      one.kind = one.kind == Kind::jump || one.kind == Kind::ret ? Kind::branch : Kind::other;
    }
    one.reads &= ~register_bit(function.frame_pointer);
    one.stored = one.kind == Kind::store ? register_bit(first) : 0;
    const auto memory = std::ranges::find(operands, ARM_OP_MEM, &cs_arm_op::type);
    if ((one.kind == Kind::store || one.kind == Kind::load) && memory != operands.end() &&
        function.is_frame(memory->mem.base) && memory->mem.index == ARM_REG_INVALID)
      one.slot = memory->mem.disp + (memory->mem.base == ARM_REG_SP ? 0 : frame_pointer_slots);
  }

  /// `rest` is the code behind it.
  void note_data(const cs_insn& code, std::string_view rest, ArmFunction& function) const {
    const std::span operands(code.detail->arm.operands, code.detail->arm.op_count);
    const auto memory = std::ranges::find(operands, ARM_OP_MEM, &cs_arm_op::type);
    if (memory == operands.end() || memory->mem.base != ARM_REG_PC)
      return;
    uint64_t from = ((code.address + (is_thumb_ ? 4 : 8)) & ~3ULL) + memory->mem.disp;
    size_t size =
        code.id == ARM_INS_LDRD || (operands[0].reg >= ARM_REG_D0 && operands[0].reg <= ARM_REG_D31)
            ? 8
            : 4;
    if (code.id == ARM_INS_TBB || code.id == ARM_INS_TBH) {
      // The table ends where the nearest of its cases begins.
      const size_t entry = code.id == ARM_INS_TBB ? 1 : 2;
      from = code.address + code.size;
      size = rest.size();
      for (size_t at = 0; at < size; at += entry)
        if (const size_t target = 2 * size_t{word_of(rest.substr(at, entry))}; target > at)
          size = std::min(size, target);
    } else if (memory->mem.index != ARM_REG_INVALID) {
      return;
    }
    for (size_t at = 0; at < size; at += 2)
      function.data.insert(from + at);
  }

  bool is_thumb_;
  Disassembler capstone_;
};

} // namespace

const InstructionSet& arm(bool is_thumb) {
  static const Arm wide(false);
  static const Arm thumb(true);
  return is_thumb ? thumb : wide;
}

} // namespace bootfarm::mechanism
