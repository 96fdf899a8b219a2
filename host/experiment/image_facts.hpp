#pragma once

#include "host/experiment/experiment.hpp"
#include "host/process/spawn.hpp"
#include "parsers/advice/traps.hpp"
#include "parsers/images/partitions.hpp"

namespace bootfarm {

/// Looks through compression.
std::optional<Arch> architecture_of_kernel(const fs::path& kernel);

ImageFacts image_facts(const Experiment& experiment);

/// Writes a disk of any format as a sparse raw file.
void copy_as_raw(const fs::path& disk, const std::string& format, const fs::path& copy);

std::vector<Partition> ext_file_systems(const fs::path& raw_disk);

/// Those that have `file`, a path without blanks.
std::vector<Partition> partitions_with(const fs::path& raw_disk, const std::string& file);

/// Runs debugfs commands on one file system of a disk. In them, "beside" is the disk's folder.
ToolResult run_debugfs(const fs::path& raw_disk, const Partition& partition,
                     const std::string& script, bool writable);

} // namespace bootfarm
