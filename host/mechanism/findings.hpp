#pragma once

#include "host/mechanism/study_folder.hpp"
#include "models/mechanism/analysis.hpp"

namespace bootfarm::mechanism {

/// What the folder has of the steps up to `last`. It runs nothing.
Findings read_findings(const StudyFolder& folder, Study study, Step last);

} // namespace bootfarm::mechanism
