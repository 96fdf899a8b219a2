#pragma once

#include "host/mechanism/study_folder.hpp"

namespace bootfarm::mechanism {

/// Runs a pair twice, and keeps its states. Throws InputError, with the reason, unless both runs
/// are sound and identical.
Golden record_golden(const StudyFolder& folder, const Study& study, size_t pair);

MutantResult run_mutant(const StudyFolder& folder, const Study& study, const Mutant& mutant);

} // namespace bootfarm::mechanism
