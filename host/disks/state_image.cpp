#include "host/disks/state_image.hpp"

#include <fmt/core.h>
#include <boost/endian/arithmetic.hpp>

#include "host/process/tool.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace qcow2 {

using boost::endian::big_uint32_t;
using boost::endian::big_uint64_t;

constexpr uint64_t entries_per_table = sector_bytes / sizeof(uint64_t);
constexpr uint64_t reads_as_zeros = 1;
// The header and a table of reference counts come first. That one stays empty, since nothing is
// ever written to the image.
constexpr uint64_t first_l1_cluster = 2;

struct Header {
  big_uint32_t magic = 0x514649fb;
  big_uint32_t version = 3;
  big_uint64_t backing_file_offset = 0;
  big_uint32_t backing_file_size = 0;
  big_uint32_t cluster_bits = 9;
  big_uint64_t size;
  big_uint32_t crypt_method = 0;
  big_uint32_t l1_size;
  big_uint64_t l1_table_offset = first_l1_cluster * sector_bytes;
  big_uint64_t refcount_table_offset = sector_bytes;
  big_uint32_t refcount_table_clusters = 1;
  big_uint32_t snapshots = 0;
  big_uint64_t snapshots_offset = 0;
  big_uint64_t incompatible_features = 0;
  big_uint64_t compatible_features = 0;
  big_uint64_t autoclear_features = 0;
  big_uint32_t refcount_order = 4;
  big_uint32_t header_length = 104;
};

template <class Item>
std::string_view bytes_of(const Item* items, size_t count) {
  return {reinterpret_cast<const char*>(items), count * sizeof(Item)};
}

} // namespace qcow2

StateImage::StateImage(const RecordedDisks& recorded, size_t disk, const CrashState& state,
                       DiskFile base)
    : base_(std::move(base)), data_(open_input(recorded.data_file)) {
  using namespace qcow2;
  const uint64_t sectors = recorded.recording.disks.at(disk).bytes / sector_bytes;
  const uint64_t l1_size = (sectors + entries_per_table - 1) / entries_per_table;
  const uint64_t l1_clusters = (l1_size + entries_per_table - 1) / entries_per_table;
  // The tables lie behind the data, whose places in the joined file are then known at once.
  const uint64_t head_clusters = first_l1_cluster + l1_clusters;
  const uint64_t data_clusters = fs::file_size(recorded.data_file) / sector_bytes;
  std::vector<big_uint64_t> l1(l1_clusters * entries_per_table, 0);
  std::vector<big_uint64_t> l2;
  const uint64_t l2_start = (head_clusters + data_clusters) * sector_bytes;
  for (uint64_t number = 0; number < state.writes; ++number) {
    const Recording::Write& write = recorded.recording.writes.at(number);
    if (write.disk != disk || state.is_lost(number))
      continue;
    const uint64_t count =
        number + 1 == state.writes && state.torn_at > 0 ? state.torn_at : write.sectors;
    for (uint64_t i = 0; i < count && write.sector + i < sectors; ++i) {
      big_uint64_t& table = l1[(write.sector + i) / entries_per_table];
      if (table == 0) {
        table = l2_start + l2.size() * sizeof(uint64_t);
        l2.resize(l2.size() + entries_per_table, 0);
      }
      l2[(table - l2_start) / sizeof(uint64_t) + (write.sector + i) % entries_per_table] =
          write.data ? (head_clusters + *write.data + i) * sector_bytes : reads_as_zeros;
    }
  }
  const fs::path name = "the disk of a power cut";
  const Header header{.size = sectors * sector_bytes, .l1_size = static_cast<uint32_t>(l1_size)};
  write_at(tables_, 0, bytes_of(&header, 1), name);
  write_at(tables_, first_l1_cluster * sector_bytes, bytes_of(l1.data(), l1.size()), name);
  write_at(tables_, head_clusters * sector_bytes, bytes_of(l2.data(), l2.size()), name);
  std::string text =
      "# Disk DescriptorFile\nversion=1\nCID=fffffffe\nparentCID=ffffffff\n"
      "createType=\"monolithicFlat\"\n";
  for (const auto& [clusters, file, offset] :
       {std::tuple{head_clusters, &tables_, uint64_t{0}},
        {data_clusters, &data_, 0},
        {l2.size() / entries_per_table, &tables_, head_clusters}})
    if (clusters > 0)
      text += fmt::format("RW {} FLAT \"{}\" {}\n", clusters, path_of(*file), offset);
  write_at(descriptor_, 0, text, name);
}

void StateImage::describe(QemuOptions& options) const {
  options.set("driver", "qcow2")
      .set("file.driver", "vmdk")
      .set("file.file.filename", path_of(descriptor_))
      .set("backing.driver", base_.format)
      .set("backing.file.filename", base_.path);
}

void StateImage::save_as_raw(const fs::path& file) const {
  QemuOptions options;
  describe(options);
  const ToolResult saved =
      capture({require_tool("qemu-img", "qemu-utils"), "convert", "--image-opts", options.text(),
               "-O", "raw", fs::absolute(file)});
  if (!saved.succeeded)
    throw HostError(fmt::format("cannot write {}: {}", file.string(), trim(saved.messages)));
}

} // namespace bootfarm
