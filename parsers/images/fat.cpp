#include "parsers/images/fat.hpp"

#include "models/limits.hpp"
#include "models/text.hpp"

#include <fmt/format.h>

#include <bit>
#include <deque>

namespace bootfarm {
namespace {

uint64_t little_number(std::string_view bytes, size_t offset, size_t size) {
  uint64_t number = 0;
  for (size_t i = size; i-- > 0;)
    number = number << 8U |
             (offset + i < bytes.size() ? static_cast<unsigned char>(bytes[offset + i]) : 0U);
  return number;
}

/// The layout is that of Microsoft's FAT specification.
class FatMapper {
public:
  using Read = std::function<std::string(uint64_t, size_t)>;

  explicit FatMapper(const Read& read) : read_(&read) {}

  FileMap map() {
    const std::string boot = (*read_)(0, 512);
    const auto field = [&](size_t offset, size_t size) {
      return little_number(boot, offset, size);
    };
    const uint64_t sector = field(11, 2);
    cluster_bytes_ = sector * field(13, 1);
    const uint64_t table_start = sector * field(14, 2);
    const uint64_t table_bytes = sector * (field(22, 2) != 0 ? field(22, 2) : field(36, 4));
    const uint64_t root_start = table_start + field(16, 1) * table_bytes;
    const uint64_t root_bytes = field(17, 2) * entry_bytes;
    const uint64_t all_bytes = sector * (field(19, 2) != 0 ? field(19, 2) : field(32, 4));
    if (sector < 512 || !std::has_single_bit(cluster_bytes_) || table_bytes > longest_table)
      return {};
    data_start_ = root_start + (root_bytes + sector - 1) / sector * sector;
    const uint64_t clusters = (all_bytes - std::min(all_bytes, data_start_)) / cluster_bytes_;
    bits_ = field(22, 2) == 0 ? 32 : clusters < 4085 ? 12 : 16;
    table_ = (*read_)(table_start, table_bytes);
    is_seen_.resize(std::min(clusters + 2, table_.size() * 8 / bits_));

    map_.add(0, table_start, "FAT boot sector");
    map_.add(table_start, root_start - table_start, "FAT allocation table");
    map_.add(root_start, root_bytes, "/");
    if (bits_ == 32)
      folders_.emplace_back("/", field(44, 4));
    else
      read_folder("/", (*read_)(root_start, root_bytes));
    for (; !folders_.empty(); folders_.pop_front()) {
      const auto& [path, first] = folders_.front();
      std::string entries;
      for (const uint64_t offset : follow_chain(first, path))
        if (entries.size() < longest_folder)
          entries += (*read_)(offset, cluster_bytes_);
      read_folder(path, entries);
    }
    return std::move(map_);
  }

private:
  static constexpr size_t entry_bytes = 32;
  static constexpr size_t longest_folder = 65536 * entry_bytes;
  static constexpr size_t longest_table = 256 * limits::mib;
  static constexpr size_t longest_path = 1024;

  /// Gives where its clusters lie. No cluster is followed twice, so a loop ends.
  std::vector<uint64_t> follow_chain(uint64_t cluster, const std::string& owner) {
    std::vector<uint64_t> offsets;
    while (cluster >= 2 && cluster < is_seen_.size() && !is_seen_[cluster]) {
      is_seen_[cluster] = true;
      offsets.push_back(data_start_ + (cluster - 2) * cluster_bytes_);
      map_.add(offsets.back(), cluster_bytes_, owner);
      const uint64_t next = little_number(table_, cluster * bits_ / 8, 4) >> (cluster * bits_ % 8);
      cluster = next & ((uint64_t{1} << std::min<uint64_t>(bits_, 28)) - 1);
    }
    return offsets;
  }

  static std::u16string part_of_long_name(std::string_view entry) {
    std::u16string part;
    for (const size_t offset : {1, 3, 5, 7, 9, 14, 16, 18, 20, 22, 24, 28, 30})
      part += static_cast<char16_t>(little_number(entry, offset, 2));
    return part.substr(0, part.find(u'\0'));
  }

  static std::string name_in(std::string_view entry, const std::u16string& long_name) {
    if (std::string name = from_utf16(long_name); !name.empty())
      return name;
    const auto part = [&](size_t offset, size_t size, unsigned is_lower) {
      const std::string_view text = trim_end(entry.substr(offset, size));
      return valid_utf8((little_number(entry, 12, 1) & is_lower) != 0 ? lower_case(text) : text);
    };
    const std::string extension = part(8, 3, 0x10);
    return part(0, 8, 0x08) + (extension.empty() ? "" : ".") + extension;
  }

  void read_folder(const std::string& folder, std::string_view entries) {
    std::u16string long_name;
    for (; entries.size() >= entry_bytes && entries.front() != '\0' &&
           map_.files.size() < limits::mapped_files;
         entries.remove_prefix(entry_bytes)) {
      const uint64_t attributes = little_number(entries, 11, 1);
      const bool is_deleted = entries.front() == '\xe5';
      if (attributes == 0x0f && !is_deleted && long_name.size() < 255) {
        long_name.insert(0, part_of_long_name(entries));
        continue;
      }
      const std::string path = folder + name_in(entries, std::exchange(long_name, {}));
      if (is_deleted || entries.front() == '.' || (attributes & 0x08U) != 0 ||
          path.size() > longest_path)
        continue;
      const uint64_t first =
          (bits_ == 32 ? little_number(entries, 20, 2) << 16U : 0) | little_number(entries, 26, 2);
      if ((attributes & 0x10U) != 0) {
        map_.files[path + "/"];
        folders_.emplace_back(path + "/", first);
      } else {
        map_.files[path] =
            fmt::format("{} {} {} {}", first, follow_chain(first, path).size(),
                        little_number(entries, 28, 4), little_number(entries, 22, 4));
      }
    }
  }

  const Read* read_;
  uint64_t cluster_bytes_ = 0;
  uint64_t data_start_ = 0;
  uint64_t bits_ = 0;
  std::string table_;
  std::vector<bool> is_seen_;
  /// Those that are still to be read, each with its first cluster.
  std::deque<std::pair<std::string, uint64_t>> folders_;
  FileMap map_;
};

} // namespace

FileMap map_fat(const std::function<std::string(uint64_t offset, size_t size)>& read) {
  return FatMapper(read).map();
}

} // namespace bootfarm
