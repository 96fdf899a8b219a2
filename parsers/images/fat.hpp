#pragma once

#include "models/powercut/file_map.hpp"

#include <functional>

namespace bootfarm {

/// Maps FAT12, FAT16 or FAT32, as far as it is whole. `read` gives as much as there is.
FileMap map_fat(const std::function<std::string(uint64_t offset, size_t size)>& read);

} // namespace bootfarm
