#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bootfarm::mechanism {

/// Which line of which file each instruction comes from.
class LineTable {
public:
  struct File {
    /// Where it was when it was compiled.
    std::string path;
    /// The same from the compiler's own folder, if it lies in that.
    std::string name;
  };
  struct Row {
    uint64_t address = 0;
    uint32_t file = 0;
    /// Zero behind the end of a stretch of code.
    uint32_t line = 0;
    uint32_t column = 0;
  };

  /// Empty if the ELF file has no DWARF.
  explicit LineTable(std::string elf_file);

  bool is_empty() const { return rows_.empty(); }
  /// Null for code without a line.
  const Row* find(uint64_t address) const;
  const File& file_of(const Row& row) const { return files_.at(row.file); }

private:
  std::vector<File> files_;
  std::vector<Row> rows_;
};

/// What leads from a stripped program to its debug information. Either may be empty.
struct DebugLinks {
  /// In hexadecimal.
  std::string build_id;
  std::string file_name;
};

DebugLinks debug_links_of(std::string elf_file);

/// By the build ID, or else the checksum of the link, or else the code itself.
bool is_debug_file_of(const std::string& program, const std::string& debug_file);

} // namespace bootfarm::mechanism
