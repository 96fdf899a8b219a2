#include "host/shipped.hpp"

#include <fmt/core.h>

#include "models/errors.hpp"

namespace bootfarm {

fs::path data_folder() {
  const fs::path program = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& prefix : {program, program.parent_path()})
    if (fs::is_directory(prefix / "share/bootfarm"))
      return prefix / "share/bootfarm";
  throw HostError(fmt::format("share/bootfarm is missing from {}; build or install bootfarm again",
                              program.string()));
}

fs::path library_folder() {
  static const fs::path folder = data_folder().parent_path().parent_path() / "lib/bootfarm";
  return folder;
}

} // namespace bootfarm
