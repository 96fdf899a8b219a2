#include "parsers/mechanism/executable.hpp"

#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/mechanism/elf_file.hpp"
#include "parsers/mechanism/instruction_sets.hpp"

#include <fmt/format.h>

#include <cxxabi.h>
#include <map>

namespace bootfarm::mechanism {
namespace {

/// On Arm, the lowest bit of a function's address says that it is Thumb code.
std::pair<const char*, const InstructionSet*> instruction_set_of(const GElf_Ehdr& header,
                                                                 uint64_t function) {
  const bool has_64_bits = header.e_ident[EI_CLASS] == ELFCLASS64;
  const unsigned machine = header.e_ident[EI_DATA] == ELFDATA2LSB ? header.e_machine : EM_NONE;
  if (machine == EM_X86_64 && has_64_bits)
    return {"x86_64", &x86_64()};
  if (machine == EM_AARCH64)
    return {"aarch64", &aarch64()};
  if (machine == EM_ARM)
    return {"armv7", &arm(function % 2 == 1)};
  if (machine == EM_RISCV)
    return {has_64_bits ? "rv64" : "rv32", &risc_v(has_64_bits)};
  throw InputError(
      "bugs can be planted only in x86-64, AArch64, Arm and RISC-V code, little-endian");
}

std::string demangled(const char* name) {
  const bool is_mangled =
      std::string_view(name).starts_with("_Z") && std::string_view(name).size() < 1000;
  const std::unique_ptr<char, decltype(&free)> plain(
      is_mangled ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr) : nullptr, free);
  return plain ? plain.get() : name;
}

/// By address. A size of 0 reaches to the next.
class Starts {
public:
  explicit Starts(const GElf_Ehdr& header) : header_(&header) {}

  void add(uint64_t address, const std::string& name = {}, uint64_t size = 0) {
    const uint64_t start = header_->e_machine == EM_ARM ? address & ~1ULL : address;
    Function function{name.empty() ? fmt::format("sub_{:x}", start) : name, start, size,
                      instruction_set_of(*header_, address).second};
    if (size > 0 || !all.contains(start))
      all[start] = std::move(function);
  }

  /// False if the file has none.
  bool add_symbols(const ElfFile& elf) {
    const ElfFile::Section* table = elf.find(".symtab");
    GElf_Sym symbol{};
    for (int i = 0; table != nullptr &&
                    gelf_getsym(elf_getdata(table->handle, nullptr), i, &symbol) != nullptr;
         ++i)
      // The C runtime's own few have no size.
      if (const char* name = elf_strptr(elf.handle(), table->header.sh_link, symbol.st_name);
          name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
        add(symbol.st_value, std::string(clip(valid_utf8(clip(demangled(name), 400)), 200)),
            symbol.st_size);
    return table != nullptr;
  }

  /// .eh_frame_hdr, in the one encoding that linkers use: a count, and pairs of 32-bit offsets.
  void add_unwound(const ElfFile::Section& table) {
    if (!table.content.starts_with("\x01\x1b\x03\x3b"))
      return;
    for (size_t at = 12; at + 8 <= table.content.size(); at += 8)
      add(table.header.sh_addr + static_cast<int32_t>(word_of(table.content.substr(at, 4))));
  }

  /// All of it is taken for the entry's kind of code, and firmware without an entry for Thumb.
  void add_called(const Code& code) {
    const uint64_t thumb =
        header_->e_machine == EM_ARM && (header_->e_entry % 2 == 1 || header_->e_entry == 0) ? 1
                                                                                             : 0;
    add(code.address | thumb);
    for (const Instruction& one :
         code.decode({{}, code.address, code.bytes.size(), all.at(code.address).instruction_set}))
      if (one.kind == Instruction::Kind::call && one.target)
        add(*one.target | thumb);
  }

  std::map<uint64_t, Function> all;

private:
  const GElf_Ehdr* header_;
};

} // namespace

Code read_executable(std::string file, std::string debug_file) {
  const ElfFile elf(std::move(file));
  const GElf_Ehdr& header = elf.header();
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
    throw InputError("it is an object file or a kernel module; link it into a program");
  const ElfFile::Section* text = elf.find(".text");
  if (text == nullptr || text->content.empty() ||
      text->header.sh_addr > UINT32_MAX - text->content.size() ||
      text->header.sh_addr % (header.e_machine == EM_X86_64 ? 1 : 2) != 0)
    throw InputError(
        "it has no .text section within its first 4 GiB; link it in the usual way, and do not pack "
        "it");
  Code code{instruction_set_of(header, 0).first, header.e_entry, text->header.sh_addr,
            text->header.sh_offset, std::string(text->content)};

  Starts starts(header);
  const bool has_symbols =
      (!debug_file.empty() && starts.add_symbols(ElfFile(std::move(debug_file)))) ||
      starts.add_symbols(elf);
  // Only x86 has every function in its unwinding table.
  if (const auto* unwound = elf.find(".eh_frame_hdr");
      unwound != nullptr && header.e_machine != EM_ARM)
    starts.add_unwound(*unwound);
  if (!has_symbols && (starts.all.empty() || header.e_machine != EM_X86_64))
    starts.add_called(code);
  const uint64_t end = code.address + code.bytes.size();
  starts.all.try_emplace(end);
  for (auto start = starts.all.lower_bound(code.address); start->first < end; ++start) {
    Function function = start->second;
    function.size = std::min(function.size > 0 ? function.size : UINT64_MAX,
                             std::next(start)->first - start->first);
    if (function.address != code.entry || starts.all.size() == 2)
      code.functions.push_back(std::move(function));
  }
  return code;
}

} // namespace bootfarm::mechanism
