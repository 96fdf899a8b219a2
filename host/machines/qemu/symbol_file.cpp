#include "host/machines/qemu/symbol_file.hpp"

#include <gelf.h>
#include <memory>
#include "models/errors.hpp"
#include "models/limits.hpp"
#include "parsers/images/system_map.hpp"

namespace bootfarm {
namespace {

Symbols read_elf_symbols(Elf* elf) {
  GElf_Ehdr file{};
  // On Arm, the lowest bit of a function's address only says that it is Thumb code.
  const uint64_t thumb_bit =
      gelf_getehdr(elf, &file) != nullptr && file.e_machine == EM_ARM ? 1 : 0;
  Symbols symbols;
  uint64_t end = 0;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB)
      continue;
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol) != nullptr; ++i)
      if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
          name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
        symbols.starts[symbol.st_value & ~thumb_bit] = name;
        end = std::max(end, (symbol.st_value & ~thumb_bit) + symbol.st_size);
      }
  }
  // Only an address below the last entry gets a name.
  if (end > 0)
    symbols.starts.try_emplace(end);
  return symbols;
}

} // namespace

Symbols read_symbols(const fs::path& file) {
  const Fd input = open_input(file);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      elf_begin(input.get(), ELF_C_READ_MMAP, nullptr), elf_end);
  Symbols symbols = elf_kind(elf.get()) == ELF_K_ELF
                        ? read_elf_symbols(elf.get())
                        : read_system_map(read_file(file, limits::symbol_bytes));
  if (symbols.starts.empty())
    throw InputError(file.string() +
                     " holds no symbols; give a System.map, or a vmlinux that is not stripped");
  return symbols;
}

} // namespace bootfarm
