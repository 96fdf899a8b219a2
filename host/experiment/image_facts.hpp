#pragma once

#include "host/experiment/experiment.hpp"
#include "parsers/advice/traps.hpp"

namespace bootfarm {

/// Looks through compression. Null if the file does not tell.
const Architecture* architecture_of_kernel(const fs::path& kernel);

ImageFacts image_facts(const Experiment& experiment);

} // namespace bootfarm
