#pragma once

#include "host/disks/disk_image.hpp"

namespace bootfarm {

struct GuestFile {
  /// With its links followed.
  std::string path;
  std::string content;
};

// These read a file by its path in the guest, through links. They give none if it is not there, and
// throw InputError if it is too large.

/// From the first ext or squashfs file system that has it.
std::optional<GuestFile> read_from_disk(const DiskFile& disk, const std::string& path);

/// From cpio archives, packed or not, or else from a file system.
std::optional<GuestFile> read_from_initrd(const fs::path& initrd, const std::string& path);

} // namespace bootfarm
