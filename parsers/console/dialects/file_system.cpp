#include "parsers/console/dialects/dialect.hpp"

namespace bootfarm {

/// Linux's file systems and the disks below them.
Dialect file_system_dialect() {
  using enum FindingKind;
  return {
      .reports =
          {
              // The kernel tries each type in turn on a root.
              {fs_error,
               R"(SQUASHFS error: (?:Can't find a SQUASHFS superblock|Xattrs in filesystem, these will be ignored))",
               nullptr},
              {fs_error, R"((EXT[34]-fs error) \(device (\S+?)\)(?::| in) (\w+))",
               R"(\1 on \2 in \3)", keep_numbers},
              {fs_error, R"((EXT[23]-fs) \((\S+)\): error: (ext[23]_\w+))",
               R"(\1 error on \2 in \3)", keep_numbers},
              {fs_error, R"((EXT[234]-fs) \((\S+)\): (?:error: r|R)emounting filesystem read-only)",
               R"(\1 on \2 went read-only)", may_continue | keep_numbers},
              {fs_error,
               R"((EXT4-fs) \((\S+)\): .*?(potential data loss|error loading journal|This should not happen!! Data will be lost|I/O error while writing superblock))",
               R"(\1 on \2: \3)", may_continue | keep_numbers},
              {fs_error, R"(Aborting journal on device (\w+))",
               R"(EXT4-fs on \1 aborted its journal)", may_continue | keep_numbers},
              {fs_error, R"(UBIFS error \((ubi\d+:\d+) pid \d+\): (\w+))",
               R"(UBIFS error on \1 in \2)", may_continue | keep_numbers},
              {fs_error, R"(UBIFS error \(pid \d+\): (\w+_\w+):)", R"(UBIFS error in \1)",
               may_continue},
              {fs_error,
               R"(UBIFS warning .*switched to read-only mode|ubi_ro_mode: switch to read-only mode)",
               "UBIFS went read-only", may_continue},
              {fs_error, R"(SQUASHFS error: ([A-Za-z_ ]*))", R"(SQUASHFS error: \1)", may_continue},
              {fs_error, R"((FAT-fs) \((\S+)\): (error, \w+|Filesystem has been set read-only))",
               R"(\1 on \2: \3)", may_continue | keep_numbers},
              {fs_error,
               R"((BTRFS)(?::? error| critical| info) \(device (\w+)[^)]*\):? (in \w+|corrupt \w+|parent transid verify failed|forced readonly))",
               R"(\1 on \2: \3)", may_continue | keep_numbers},
              {fs_error,
               R"(\b(XFS) \((\S+)\): .*?(Shutting down filesystem|Metadata corruption|Corruption|Filesystem has been shut down))",
               R"(\1 on \2: \3)", may_continue | keep_numbers},
              {fs_error,
               R"((F2FS-fs) \((\S+)\): .*?(run fsck to fix|inconsistent node block|Stopped filesystem))",
               R"(\1 on \2: \3)", may_continue | keep_numbers},
              {fs_error, R"((erofs)\b.*: (corrupted|failed to decompress|read error))", R"(\1: \2)",
               may_continue},
              {fs_error, R"(jffs2: error: \(\d+\) (\w+))", R"(jffs2 error in \1)", may_continue},
              {fs_error, R"(JBD2: (?:Error -\d+|I/O error) .* for (\w+))", R"(JBD2 error on \1)",
               may_continue | keep_numbers},
              {fs_error, R"(verity: \S+ (?:meta)?data block \d+ is corrupted)",
               "dm-verity: a block is corrupted", may_continue},
              // Probing an empty slot gives these too.
              {io_error, R"((?:I/O error, dev|Buffer I/O error on dev(?:ice)?) (\w+))",
               R"(I/O error on \1)", may_continue | keep_numbers},
              {io_error, R"((ubi\d+) error: (ubi_io_\w+))", R"(I/O error on \1 in \2)",
               may_continue | keep_numbers},
          },
      .excerpt_lines = 8,
      // One fault brings a cascade of errors.
      .continues = [](FindingKind kind, std::string_view /*title*/, size_t /*taken_in*/) {
        return kind == fs_error;
      }};
}

} // namespace bootfarm
