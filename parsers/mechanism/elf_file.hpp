#pragma once

#include <gelf.h>

#include <memory>
#include <string>
#include <vector>

namespace bootfarm::mechanism {

/// An ELF file in memory.
class ElfFile {
public:
  struct Section {
    Elf_Scn* handle = nullptr;
    GElf_Shdr header{};
    std::string_view name;
    std::string_view content;
  };

  /// Throws InputError, with the reason alone.
  explicit ElfFile(std::string bytes);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  Elf* handle() const { return elf_.get(); }
  const GElf_Ehdr& header() const { return header_; }
  /// The first of that name, or null.
  const Section* find(std::string_view name) const;

private:
  std::string bytes_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_;
  GElf_Ehdr header_{};
  std::vector<Section> sections_;
};

} // namespace bootfarm::mechanism
