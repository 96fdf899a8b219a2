#pragma once

#include "host/disks/disk_image.hpp"
#include "models/powercut/file_map.hpp"

namespace bootfarm {

/// Maps an ext or FAT file system as a mount would find it, and gives nothing for any other or for
/// one that is too broken. A journal is replayed, so `raw_disk` has to be a copy.
FileMap map_file_system(const Fd& raw_disk, const Partition& partition);

} // namespace bootfarm
