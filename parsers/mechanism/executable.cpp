#include "parsers/mechanism/executable.hpp"

#include <gelf.h>

#include <cstring>
#include <map>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/text.hpp"

namespace bootfarm::mechanism {
namespace {

const InstructionSet* instruction_set_of(const GElf_Ehdr& header) {
  return header.e_machine == EM_X86_64 && header.e_ident[EI_CLASS] == ELFCLASS64 ? &x86_64()
                                                                                 : nullptr;
}

/// By address. A size of 0 reaches to the next.
using Starts = std::map<uint64_t, Function>;

void add_symbols(Elf* elf, Elf_Scn* section, const GElf_Shdr& header, Starts& starts) {
  GElf_Sym symbol{};
  for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol) != nullptr; ++i)
    // The C runtime's own few have no size.
    if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
        name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
      starts[symbol.st_value] = {std::string(clip(valid_utf8(clip(name, 400)), 200)),
                                 symbol.st_value, symbol.st_size};
}

/// .eh_frame_hdr, in the one encoding that linkers use: a count, and pairs of 32-bit offsets.
void add_unwound(std::string_view table, uint64_t address, Starts& starts) {
  if (!table.starts_with("\x01\x1b\x03\x3b"))
    return;
  for (size_t at = 12; at + 8 <= table.size(); at += 8) {
    int32_t offset = 0;
    std::memcpy(&offset, table.data() + at, sizeof offset);
    starts.try_emplace(address + offset,
                       Function{fmt::format("sub_{:x}", address + offset), address + offset});
  }
}

} // namespace

Code read_executable(std::string file) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(file.data(), file.size()), elf_end);
  GElf_Ehdr whole{};
  size_t section_names = 0;
  if (gelf_getehdr(elf.get(), &whole) == nullptr ||
      elf_getshdrstrndx(elf.get(), &section_names) != 0)
    throw InputError(
        "it is no ELF file; give a compiled program, and for a script its interpreter");
  if ((whole.e_type != ET_EXEC && whole.e_type != ET_DYN) || whole.e_entry == 0)
    throw InputError("it is a library or an object file; link it into a program");
  Code code{instruction_set_of(whole), whole.e_entry};
  if (code.instruction_set == nullptr)
    throw InputError(
        "it is not for x86-64, the one architecture that can be traced; build it for that");
  Starts starts;
  bool has_symbols = false;
  for (Elf_Scn* section = elf_nextscn(elf.get(), nullptr); section != nullptr;
       section = elf_nextscn(elf.get(), section)) {
    GElf_Shdr header{};
    const char* name = gelf_getshdr(section, &header) != nullptr
                           ? elf_strptr(elf.get(), section_names, header.sh_name)
                           : nullptr;
    if (name == nullptr || header.sh_offset > file.size())
      continue;
    const auto content = std::string_view(file).substr(header.sh_offset, header.sh_size);
    if (header.sh_type == SHT_SYMTAB && !std::exchange(has_symbols, true))
      add_symbols(elf.get(), section, header, starts);
    else if (name == std::string_view(".eh_frame_hdr"))
      add_unwound(content, header.sh_addr, starts);
    else if (name == std::string_view(".text") && code.bytes.empty())
      std::tie(code.address, code.offset, code.bytes) =
          std::tuple(header.sh_addr, header.sh_offset, content);
  }
  if (code.bytes.empty() || code.address > UINT32_MAX - code.bytes.size())
    throw InputError(
        "it has no .text section within its first 4 GiB; link it in the usual way, and do not pack "
        "it");
  const uint64_t end = code.address + code.bytes.size();
  if (starts.empty())
    starts[code.address] = {".text", code.address};
  starts.try_emplace(end);
  for (auto start = starts.lower_bound(code.address); start->first < end; ++start) {
    Function function = start->second;
    function.size = std::min(function.size > 0 ? function.size : UINT64_MAX,
                             std::next(start)->first - start->first);
    if (function.address != code.entry || starts.size() == 2)
      code.functions.push_back(std::move(function));
  }
  return code;
}

} // namespace bootfarm::mechanism
