#pragma once

#include "models/errors.hpp"

#include <capstone/capstone.h>

#include <memory>
#include <string_view>

namespace bootfarm::mechanism {

/// Capstone, set up for one architecture.
class Disassembler {
public:
  Disassembler(cs_arch architecture, cs_mode mode) {
    if (cs_open(architecture, mode, &handle_) != CS_ERR_OK ||
        cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON) != CS_ERR_OK)
      throw HostError("this Capstone cannot read the program's architecture");
    last_ = cs_malloc(handle_);
  }
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;
  ~Disassembler() {
    cs_free(last_, 1);
    cs_close(&handle_);
  }

  csh handle() const { return handle_; }

  /// The instruction that `code` begins with, which lasts until the next. Null if there is none.
  const cs_insn* first_of(std::string_view code, uint64_t address) const {
    const auto* at = reinterpret_cast<const uint8_t*>(code.data());
    size_t left = code.size();
    return cs_disasm_iter(handle_, &at, &left, &address, last_) ? last_ : nullptr;
  }

private:
  csh handle_ = 0;
  cs_insn* last_ = nullptr;
};

} // namespace bootfarm::mechanism
