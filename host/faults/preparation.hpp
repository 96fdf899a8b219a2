#pragma once

#include "host/experiment/experiment.hpp"

namespace bootfarm {

/// Makes the images and command lines that the profile's faults need. A panic that has no way in
/// through the shim is moved to SysRq. Throws Obstacle for a fault that cannot be injected.
void prepare_faults(Profile& profile, Experiment& experiment);

} // namespace bootfarm
