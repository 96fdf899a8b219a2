#include "parsers/mechanism/debug_info.hpp"

#include "models/text.hpp"
#include "parsers/mechanism/elf_file.hpp"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <boost/algorithm/hex.hpp>
#include <boost/crc.hpp>

#include <algorithm>
#include <filesystem>
#include <map>

namespace bootfarm::mechanism {
namespace {

LineTable::File file_named(const char* compiled_in, const char* name) {
  const std::filesystem::path folder = compiled_in != nullptr ? compiled_in : "";
  const auto path = (folder / name).lexically_normal();
  const auto inside = path.lexically_relative(folder);
  return {path, valid_utf8((inside.empty() || *inside.begin() == ".." ? path : inside).string())};
}

std::string build_id_of(const ElfFile& elf) {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf.handle(), &id);
  return size > 0 ? boost::algorithm::hex_lower(std::string(static_cast<const char*>(id), size))
                  : "";
}

} // namespace

LineTable::LineTable(std::string elf_file) {
  const ElfFile elf(std::move(elf_file));
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
      dwarf_begin_elf(elf.handle(), DWARF_C_READ, nullptr), dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die top{};
  while (dwarf && dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &top, nullptr) == 0) {
    Dwarf_Lines* lines = nullptr;
    size_t count = 0;
    Dwarf_Attribute attribute{};
    const char* folder = dwarf_formstring(dwarf_attr(&top, DW_AT_comp_dir, &attribute));
    std::map<const char*, uint32_t> places;
    for (size_t i = 0; (i > 0 || dwarf_getsrclines(&top, &lines, &count) == 0) && i < count; ++i) {
      Dwarf_Line* line = dwarf_onesrcline(lines, i);
      const char* name = dwarf_linesrc(line, nullptr, nullptr);
      Dwarf_Addr address = 0;
      int number = 0;
      int column = 0;
      bool is_end = false;
      if (name == nullptr || dwarf_lineaddr(line, &address) != 0 ||
          dwarf_lineno(line, &number) != 0 || dwarf_linecol(line, &column) != 0 ||
          dwarf_lineendsequence(line, &is_end) != 0)
        continue;
      const auto [place, is_new] = places.try_emplace(name, files_.size());
      if (is_new)
        files_.push_back(file_named(folder, name));
      rows_.push_back({address, place->second, static_cast<uint32_t>(is_end ? 0 : number),
                       static_cast<uint32_t>(column)});
    }
  }
  // One stretch may begin where another ends.
  std::ranges::stable_sort(rows_, {},
                           [](const Row& row) { return std::pair(row.address, row.line > 0); });
}

const LineTable::Row* LineTable::find(uint64_t address) const {
  const auto after = std::ranges::upper_bound(rows_, address, {}, &Row::address);
  return after == rows_.begin() || after[-1].line == 0 ? nullptr : &after[-1];
}

DebugLinks debug_links_of(std::string elf_file) {
  const ElfFile elf(std::move(elf_file));
  GElf_Word checksum = 0;
  const char* name = dwelf_elf_gnu_debuglink(elf.handle(), &checksum);
  return {build_id_of(elf), name != nullptr ? std::filesystem::path(name).filename() : ""};
}

bool is_debug_file_of(const std::string& program, const std::string& debug_file) {
  const ElfFile own(program);
  const ElfFile debug(debug_file);
  if (const std::string id = build_id_of(own); !id.empty())
    return id == build_id_of(debug);
  const ElfFile::Section* text = own.find(".text");
  if (const ElfFile::Section* same = debug.find(".text"); text != nullptr && same != nullptr)
    return text->content == same->content;
  boost::crc_32_type actual;
  actual.process_bytes(debug_file.data(), debug_file.size());
  GElf_Word checksum = 0;
  return dwelf_elf_gnu_debuglink(own.handle(), &checksum) != nullptr &&
         checksum == actual.checksum();
}

} // namespace bootfarm::mechanism
