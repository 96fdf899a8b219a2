#include "parsers/images/partitions.hpp"

#include <algorithm>

namespace bootfarm {
namespace {

constexpr uint64_t sector = 512;

uint64_t little_endian(const std::string& bytes) {
  uint64_t value = 0;
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
    value = value << 8U | static_cast<unsigned char>(*byte);
  return value;
}

} // namespace

std::vector<Partition> ext_file_systems(const DiskReader& read) {
  const auto number_at = [&](uint64_t offset, size_t size) {
    return little_endian(read(offset, size));
  };
  // Sector numbers are cut to 40 bits, so that a damaged table cannot overflow an offset.
  const auto sector_at = [&](uint64_t offset, size_t size) {
    return number_at(offset, std::min<size_t>(size, 5)) * sector;
  };
  std::vector<Partition> found;
  if (read(sector, 8) == "EFI PART") {
    const uint64_t table = sector_at(sector + 72, 8);
    const uint64_t count = std::min<uint64_t>(number_at(sector + 80, 4), 128);
    for (unsigned i = 0; i < count; ++i)
      found.push_back({i + 1, sector_at(table + i * number_at(sector + 84, 4) + 32, 8)});
  } else if (read(510, 2) == "\x55\xaa") {
    for (unsigned i = 0; i < 4; ++i)
      found.push_back({i + 1, sector_at(446 + i * 16 + 8, 4)});
  }
  std::erase_if(found, [](const Partition& partition) { return partition.offset == 0; });
  found.insert(found.begin(), Partition{});
  std::erase_if(found, [&](const Partition& partition) {
    return read(partition.offset + 1080, 2) != "\x53\xef";
  });
  return found;
}

} // namespace bootfarm
