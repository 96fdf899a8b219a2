#pragma once

#include "host/disks/state_image.hpp"
#include "models/powercut/cut_plan.hpp"
#include "models/powercut/shrinking.hpp"

namespace bootfarm {

/// Gives a finding the writes that set its state apart from a sound one, and the files in them.
/// `bases` are the disks that the recording was made on. It copies those that it looks at.
void blame_writes(CutFinding& finding, const Shrunk& shrunk, const RecordedDisks& recorded,
                  const std::vector<DiskFile>& bases);

} // namespace bootfarm
