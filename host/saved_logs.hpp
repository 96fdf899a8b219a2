#pragma once

#include "host/files.hpp"

namespace bootfarm {

/// Each path, or for a folder the files under it, with numbers in their names in order. Hidden
/// files and profiles are left out, links are followed, and a file that has several names comes
/// once. Throws InputError for a folder that cannot be read.
std::vector<fs::path> list_logs(const std::vector<fs::path>& paths);

/// Passes on a saved console's bytes. Throws InputError for a large binary file. A
/// small or empty one is refused only without `has_stages`, since it could then pass.
void read_saved_log(const fs::path& file, bool has_stages,
                    const std::function<void(std::string_view)>& take);

} // namespace bootfarm
