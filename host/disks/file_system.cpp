#include "host/disks/file_system.hpp"

#include "host/disks/ext2fs.hpp"
#include "parsers/images/fat.hpp"

#include <fmt/format.h>

#include <deque>
#include <set>

namespace bootfarm {
namespace {

class ExtMapper {
public:
  explicit ExtMapper(ext2_filsys system) : system_(system) {}

  FileMap map() {
    for (dgrp_t group = 0; group < system_->group_desc_count; ++group)
      map_group(group);
    if (const ext2_ino_t journal = system_->super->s_journal_inum; journal != 0)
      map_blocks(journal, "ext4 journal");
    for (unread_.emplace_back("", EXT2_ROOT_INO); !unread_.empty(); unread_.pop_front())
      map_inode(unread_.front().first, unread_.front().second);
    return std::move(map_);
  }

private:
  void add(blk64_t block, uint64_t count, const std::string& owner) {
    map_.add(block * system_->blocksize, count * system_->blocksize, owner);
  }

  void map_group(dgrp_t group) {
    blk64_t superblock = 0;
    blk64_t descriptors = 0;
    ext2fs_super_and_bgd_loc2(system_, group, &superblock, &descriptors, nullptr, nullptr);
    if (group == 0 || superblock != 0)
      add(superblock, 1, "ext4 superblock");
    if (descriptors != 0)
      add(descriptors, system_->desc_blocks, "ext4 group descriptors");
    add(ext2fs_block_bitmap_loc(system_, group), 1, "ext4 block bitmap");
    add(ext2fs_inode_bitmap_loc(system_, group), 1, "ext4 inode bitmap");
    add(ext2fs_inode_table_loc(system_, group), system_->inode_blocks_per_group,
        "ext4 inode table");
  }

  void map_blocks(ext2_ino_t number, const std::string& owner) {
    owner_ = owner;
    // NOLINTNEXTLINE(readability-non-const-parameter): the type is the library's.
    const auto take = [](ext2_filsys, blk64_t* block, e2_blkcnt_t, blk64_t, int, void* self) {
      auto& mapper = *static_cast<ExtMapper*>(self);
      mapper.add(*block, 1, mapper.owner_);
      return ++mapper.blocks_ > ext2fs_blocks_count(mapper.system_->super) ? BLOCK_ABORT : 0;
    };
    ext2fs_block_iterate3(system_, number, BLOCK_FLAG_READ_ONLY, nullptr, take, this);
  }

  void map_inode(const std::string& path, ext2_ino_t number) {
    ext2_inode inode{};
    const bool is_folder =
        ext2fs_read_inode(system_, number, &inode) == 0 && LINUX_S_ISDIR(inode.i_mode);
    const std::string name = path + (is_folder ? "/" : "");
    map_.files[name] =
        is_folder ? ""
                  : fmt::format("{} {} {} {} {}", number, EXT2_I_SIZE(&inode), inode.i_mode,
                                inode.i_mtime, fmt::join(inode.i_block, " "));
    if (!seen_.insert(number).second || ext2fs_inode_has_valid_blocks2(system_, &inode) == 0)
      return;
    map_blocks(number, name);
    // NOLINTNEXTLINE(readability-non-const-parameter): the type is the library's.
    const auto take = [](ext2_dir_entry* entry, int, int, char*, void* self) {
      auto& mapper = *static_cast<ExtMapper*>(self);
      const std::string_view own(&entry->name[0], ext2fs_dirent_name_len(entry));
      if (own != "." && own != ".." && mapper.owner_.size() < PATH_MAX)
        mapper.unread_.emplace_back(mapper.owner_ + valid_utf8(own), entry->inode);
      return mapper.map_.files.size() + mapper.unread_.size() > limits::mapped_files ? DIRENT_ABORT
                                                                                     : 0;
    };
    if (is_folder)
      ext2fs_dir_iterate(system_, number, 0, nullptr, take, this);
  }

  ext2_filsys system_;
  /// The file or folder that the library is going through.
  std::string owner_;
  /// In a broken file system, a file may claim any number of blocks.
  uint64_t blocks_ = 0;
  std::set<ext2_ino_t> seen_;
  std::deque<std::pair<std::string, ext2_ino_t>> unread_;
  FileMap map_;
};

FileMap map_ext(const Fd& raw_disk, uint64_t offset) {
  const std::string place = fmt::format("offset={}", offset);
  // A file system that cannot be mended is mapped as it is.
  capture({require_tool("e2fsck", "e2fsprogs"), "-y", "-E", "journal_only",
           path_of(raw_disk) + "?" + place},
          1min);
  ext2_filsys system = nullptr;
  if (ext2fs_open2(path_of(raw_disk).c_str(), place.c_str(),
                   EXT2_FLAG_64BITS | EXT2_FLAG_IGNORE_CSUM_ERRORS, 0, 0, unix_io_manager,
                   &system) != 0)
    return {};
  const std::unique_ptr<struct_ext2_filsys, decltype(&ext2fs_free)> owner(system, ext2fs_free);
  return ExtMapper(system).map();
}

} // namespace

FileMap map_file_system(const Fd& raw_disk, const Partition& partition) {
  if (partition.file_system.starts_with("ext"))
    return map_ext(raw_disk, partition.offset);
  if (partition.file_system != "vfat")
    return {};
  return map_fat([&](uint64_t offset, size_t size) {
    return read_at(raw_disk, partition.offset + offset, size);
  });
}

} // namespace bootfarm
