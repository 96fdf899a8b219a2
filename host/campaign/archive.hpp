#pragma once

#include "host/campaign/folder.hpp"

namespace bootfarm {

/// Packs the campaigns at `source` into a new archive, whose kind follows its name. Beside their
/// own files it holds each run's console as text, `extras` by name, and the checksums of all.
/// The archive gets its name only once it is whole. `check_for_stop` is called all along, and may
/// throw.
void export_campaigns(const fs::path& source, const fs::path& file,
                      const std::map<std::string, std::string>& extras,
                      const std::function<void()>& check_for_stop);

} // namespace bootfarm
