#pragma once

// Object code, as far as the fault operators need to know it of any architecture.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bootfarm::mechanism {

struct Instruction {
  enum class Kind : uint8_t {
    other,
    store_constant,
    /// It stores a register, or works in place, as in `x += 2`.
    store,
    load,
    /// From register to register.
    move,
    arithmetic,
    branch,
    jump,
    call,
    ret,
    /// Builds the frame or takes it down.
    frame,
    nop,
    /// Puts a constant into a register.
    constant,
    /// A literal or a table between instructions.
    data,
  };

  Kind kind{};
  uint64_t address = 0;
  std::string bytes;
  /// Registers, a bit each, whatever part of one is used.
  uint64_t reads = 0;
  uint64_t writes = 0;
  /// Of `reads`, the register whose value a store stores.
  uint64_t stored = 0;
  /// Where a jump or a call goes, unless that is computed.
  std::optional<uint64_t> target;
  /// A branch that is only part of one comparison, as that for "not a number" is.
  bool is_partial = false;
  /// The local variable that it loads or stores, by its place in the frame, and its size.
  std::optional<int64_t> slot;
  uint8_t slot_size = 0;
  /// Where in `bytes` the slot and a constant are encoded. For the instruction set alone.
  uint8_t slot_at = 0;
  uint8_t slot_bytes = 0;
  uint8_t constant_at = 0;

  uint64_t end() const { return address + bytes.size(); }
};

/// What an architecture has to say of its instructions for the operators to work on it.
class InstructionSet {
public:
  virtual ~InstructionSet() = default;

  /// One function. It may end early, at bytes that are no instruction.
  virtual std::vector<Instruction> decode(std::string_view code, uint64_t address) const = 0;
  virtual uint64_t argument_registers() const = 0;
  virtual uint64_t result_registers() const = 0;

  // Each of these is as long as what it replaces, so that no address moves.
  virtual std::string nothing(size_t size) const = 0;
  /// For a `store_constant` or a `constant`.
  virtual std::optional<std::string> with_wrong_constant(const Instruction& one) const = 0;
  virtual std::optional<std::string> with_slot(const Instruction& load, int64_t slot) const = 0;
  virtual std::optional<std::string> without_arithmetic(const Instruction& arithmetic) const = 0;
};

struct Function {
  std::string name;
  uint64_t address = 0;
  uint64_t size = 0;
  /// One Arm program may have functions of both kinds.
  const InstructionSet* instruction_set = nullptr;
};

/// An executable's own code.
struct Code {
  /// As a profile names it.
  std::string architecture;
  /// Zero for a library.
  uint64_t entry = 0;
  uint64_t address = 0;
  /// Where in the file it is.
  uint64_t offset = 0;
  std::string bytes;
  /// In the order of their addresses.
  std::vector<Function> functions;

  std::vector<Instruction> decode(const Function& function) const {
    return function.instruction_set->decode(
        std::string_view(bytes).substr(function.address - address, function.size),
        function.address);
  }
  /// "a library" for an address outside.
  std::string function_at(uint64_t where) const;
};

} // namespace bootfarm::mechanism
