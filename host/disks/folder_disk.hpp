#pragma once

#include "host/files.hpp"

namespace bootfarm {

/// Covers the names, modes, links and contents in a folder. Throws InputError past the limit.
std::string sha256_of_folder(const fs::path& folder);

/// Writes an ext2 file system with the folder's files, on a whole disk that has the folder's name
/// as its label.
void make_disk_of_folder(const fs::path& folder, const Fd& disk);

} // namespace bootfarm
