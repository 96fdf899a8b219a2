#include "parsers/mechanism/elf_file.hpp"

#include "models/errors.hpp"

#include <algorithm>

namespace bootfarm::mechanism {

ElfFile::ElfFile(std::string bytes)
    : bytes_(std::move(bytes)),
      elf_(elf_version(EV_CURRENT) == EV_NONE ? nullptr : elf_memory(bytes_.data(), bytes_.size()),
           elf_end) {
  size_t names = 0;
  if (gelf_getehdr(handle(), &header_) == nullptr || elf_getshdrstrndx(handle(), &names) != 0)
    throw InputError(
        bytes_.starts_with("#!")
            ? "it is no ELF file but a script; give a compiled program, such as one that it calls"
            : "it is no ELF file; give a compiled program");
  for (Elf_Scn* one = elf_nextscn(handle(), nullptr); one != nullptr;
       one = elf_nextscn(handle(), one)) {
    GElf_Shdr header{};
    const char* name = gelf_getshdr(one, &header) != nullptr
                           ? elf_strptr(handle(), names, header.sh_name)
                           : nullptr;
    if (name != nullptr && header.sh_offset <= bytes_.size() && header.sh_type != SHT_NOBITS)
      sections_.push_back(
          {one, header, name, std::string_view(bytes_).substr(header.sh_offset, header.sh_size)});
  }
}

const ElfFile::Section* ElfFile::find(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

} // namespace bootfarm::mechanism
