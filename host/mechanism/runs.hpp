#pragma once

#include "host/experiment/experiment.hpp"
#include "host/mechanism/study_folder.hpp"

namespace bootfarm::mechanism {

/// Runs a pair twice, and keeps its states. Throws InputError, with the reason, unless both runs
/// are sound and identical.
Golden record_golden(const StudyFolder& folder, const Study& study, size_t pair);

MutantResult run_mutant(const StudyFolder& folder, const Study& study, const Mutant& mutant);

/// The profile under which each mutant is a run of the farm's. It passes if it does not fail.
ProfileSource mutant_profile(const StudyFolder& folder);
Experiment mutant_experiment(const StudyFolder& folder, const Study& study);

} // namespace bootfarm::mechanism
