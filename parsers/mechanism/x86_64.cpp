
#include <algorithm>
#include <array>
#include <memory>
#include <set>
#include <utility>

#include "models/errors.hpp"
#include "parsers/mechanism/capstone.hpp"
#include "parsers/mechanism/instruction_sets.hpp"

namespace bootfarm::mechanism {
namespace {

using Form = Instruction::Kind;

/// One bit for a register and all its parts. None for the flags, rip, rsp and rbp.
uint64_t bit_of(unsigned number) {
  static const auto bits = [] {
    const std::vector<std::vector<unsigned>> families{
        {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
        {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
        {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
        {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
        {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
        {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL}};
    std::array<uint64_t, X86_REG_ENDING> all{};
    for (size_t family = 0; family < families.size(); ++family)
      for (const unsigned part : families[family])
        all.at(part) = 1ULL << family;
    for (unsigned i = 0; i < 8; ++i)
      for (const unsigned first : {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B})
        all.at(first + i) = 1ULL << (8 + i);
    for (unsigned i = 0; i < 16; ++i)
      all.at(X86_REG_XMM0 + i) = all.at(X86_REG_YMM0 + i) = 1ULL << (16 + i);
    return all;
  }();
  return number < bits.size() ? bits[number] : 0;
}

bool is_frame_register(unsigned number) {
  return number == X86_REG_RSP || number == X86_REG_RBP;
}

bool is_copy(std::string_view mnemonic) {
  return mnemonic.starts_with("mov") || mnemonic.starts_with("vmov");
}

bool is_arithmetic(unsigned id) {
  static const std::set<unsigned> all{
      X86_INS_ADD,   X86_INS_SUB,   X86_INS_IMUL,  X86_INS_AND,   X86_INS_OR,    X86_INS_XOR,
      X86_INS_SHL,   X86_INS_SHR,   X86_INS_SAR,   X86_INS_INC,   X86_INS_DEC,   X86_INS_NEG,
      X86_INS_NOT,   X86_INS_ADDSS, X86_INS_ADDSD, X86_INS_SUBSS, X86_INS_SUBSD, X86_INS_MULSS,
      X86_INS_MULSD, X86_INS_DIVSS, X86_INS_DIVSD};
  return all.contains(id);
}

bool is_zeroing(const cs_insn& code) {
  const cs_x86& x86 = code.detail->x86;
  return (code.id == X86_INS_XOR || code.id == X86_INS_PXOR || code.id == X86_INS_XORPS) &&
         x86.operands[0].type == X86_OP_REG && x86.operands[1].type == X86_OP_REG &&
         x86.operands[0].reg == x86.operands[1].reg;
}

/// The form of an instruction that passes control on to the next.
Form form_of_data(const cs_insn& code) {
  const cs_x86& x86 = code.detail->x86;
  const cs_x86_op& to = x86.operands[0];
  const cs_x86_op& from = x86.operands[x86.op_count > 1 ? 1 : 0];
  const bool copies = is_copy(code.mnemonic);
  if (code.id == X86_INS_CDQE)
    return Form::move;
  if (code.id == X86_INS_PUSH || code.id == X86_INS_POP || code.id == X86_INS_LEAVE ||
      (x86.op_count > 0 && to.type == X86_OP_REG && is_frame_register(to.reg)))
    return Form::frame;
  if (x86.op_count == 0 || is_zeroing(code) ||
      (to.type == X86_OP_MEM && from.type == X86_OP_MEM && x86.op_count > 1))
    return Form::other;
  if (to.type == X86_OP_MEM && copies)
    return from.type == X86_OP_IMM ? Form::store_constant : Form::store;
  if (is_arithmetic(code.id))
    return to.type == X86_OP_MEM ? (code.id == X86_INS_IMUL ? Form::other : Form::store)
                                 : Form::arithmetic;
  if (code.id == X86_INS_LEA)
    return bit_of(from.mem.base) != 0 && from.mem.disp != 0 ? Form::arithmetic : Form::other;
  if (copies && from.type != X86_OP_IMM)
    return from.type == X86_OP_MEM ? Form::load : Form::move;
  return copies ? Form::constant : Form::other;
}

Form form_of(csh handle, const cs_insn& code) {
  if (code.id == X86_INS_NOP)
    return Form::nop;
  if (cs_insn_group(handle, &code, CS_GRP_CALL))
    return Form::call;
  if (cs_insn_group(handle, &code, CS_GRP_RET))
    return Form::ret;
  if (cs_insn_group(handle, &code, CS_GRP_JUMP))
    return code.id == X86_INS_JMP ? Form::jump : Form::branch;
  return form_of_data(code);
}

Instruction describe(csh handle, const cs_insn& code) {
  const cs_x86& x86 = code.detail->x86;
  Instruction result{form_of(handle, code), code.address, {code.bytes, code.bytes + code.size}};
  cs_regs read;
  cs_regs written;
  uint8_t reads = 0;
  uint8_t writes = 0;
  cs_regs_access(handle, &code, read, &reads, written, &writes);
  for (uint8_t i = 0; i < reads && !is_zeroing(code); ++i)
    result.reads |= bit_of(read[i]);
  for (uint8_t i = 0; i < writes; ++i)
    result.writes |= bit_of(written[i]);
  if (result.kind >= Form::branch && result.kind <= Form::call &&
      x86.operands[0].type == X86_OP_IMM)
    result.target = x86.operands[0].imm;
  if (result.kind == Form::store && x86.op_count > 1 && x86.operands[1].type == X86_OP_REG &&
      is_copy(code.mnemonic))
    result.stored = bit_of(x86.operands[1].reg);
  result.is_partial = code.id == X86_INS_JP || code.id == X86_INS_JNP;
  result.constant_at = x86.encoding.imm_offset;
  result.slot_at = x86.encoding.disp_offset;
  // Capstone gets the size wrong after some prefixes, and the mode byte has it too.
  result.slot_bytes = x86.modrm >> 6U == 1 ? 1 : x86.modrm >> 6U == 2 ? 4 : 0;
  for (uint8_t i = 0;
       i < x86.op_count && result.kind >= Form::store_constant && result.kind <= Form::load; ++i) {
    if (const cs_x86_op& one = x86.operands[i]; one.type == X86_OP_MEM &&
                                                is_frame_register(one.mem.base) &&
                                                one.mem.index == X86_REG_INVALID) {
      result.slot = one.mem.disp;
      result.slot_size = one.size;
    }
  }
  return result;
}

bool uses_canary(const cs_insn& code) {
  const cs_x86& x86 = code.detail->x86;
  return x86.op_count == 2 && x86.operands[1].type == X86_OP_MEM &&
         x86.operands[1].mem.segment == X86_REG_FS && x86.operands[1].mem.disp == 0x28;
}

class X86 : public InstructionSet {
public:
  std::vector<Instruction> decode(std::string_view code, uint64_t address) const override {
    std::vector<Instruction> all;
    bool follows_canary = false;
    while (const cs_insn* one = capstone_.first_of(code, address)) {
      Instruction& latest = all.emplace_back(describe(capstone_.handle(), *one));
      code.remove_prefix(one->size);
      address = latest.end();
      // The stack protector is the compiler's work, and no programmer's.
      if (std::exchange(follows_canary, uses_canary(*one)) && latest.kind == Form::store)
        latest.kind = Form::frame;
    }
    return all;
  }

  uint64_t argument_registers() const override {
    return bit_of(X86_REG_RDI) | bit_of(X86_REG_RSI) | bit_of(X86_REG_RDX) | bit_of(X86_REG_RCX) |
           bit_of(X86_REG_R8) | bit_of(X86_REG_R9) | bit_of(X86_REG_XMM0) * 0xff;
  }

  uint64_t result_registers() const override { return bit_of(X86_REG_RAX) | bit_of(X86_REG_XMM0); }

  std::string nothing(size_t size) const override { return std::string(size, '\x90'); }

  std::optional<std::string> with_wrong_constant(const Instruction& store) const override {
    std::string bytes = store.bytes;
    bytes.at(store.constant_at) ^= '\xff';
    return bytes;
  }

  std::optional<std::string> with_slot(const Instruction& load, int64_t slot) const override {
    if (load.slot_bytes == 0 || (load.slot_bytes == 1 && slot != static_cast<int8_t>(slot)))
      return std::nullopt;
    return with_displacement(load, slot);
  }

  std::optional<std::string> without_arithmetic(const Instruction& arithmetic) const override {
    // After its prefixes. It also copies, and that has to stay.
    const bool is_lea = *std::ranges::find_if(arithmetic.bytes, [](char byte) {
      return (byte & 0xf0) != 0x40 && byte != 0x67;
    }) == '\x8d';
    return is_lea ? with_displacement(arithmetic, 0) : nothing(arithmetic.bytes.size());
  }

private:
  static std::string with_displacement(const Instruction& one, int64_t displacement) {
    std::string bytes = one.bytes;
    for (size_t i = 0; i < one.slot_bytes && one.slot_at + i < bytes.size(); ++i)
      bytes[one.slot_at + i] = static_cast<char>(displacement >> (8 * i));
    return bytes;
  }

  Disassembler capstone_{CS_ARCH_X86, CS_MODE_64};
};

} // namespace

const InstructionSet& x86_64() {
  static const X86 set;
  return set;
}

} // namespace bootfarm::mechanism
