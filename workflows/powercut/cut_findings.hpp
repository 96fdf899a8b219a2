#pragma once

#include "host/powercut/cut_folder.hpp"
#include "models/campaign/series.hpp"
#include "models/powercut/crash_states.hpp"
#include "workflows/campaign/observer.hpp"

namespace bootfarm {

/// Reads all of an experiment's recording, which has to outlive the result.
CrashStates read_crash_states(const Experiment& experiment);

/// The largest groups of failures that have no finding yet.
std::vector<Group> unexplained_failures(const CutFolder& folder, const CutPlan& plan);

/// Shrinks and names each of those, and saves the plan with its finding.
void explain_failures(const CutFolder& folder, CutPlan& plan, const SharedExperiment& experiment,
                      size_t jobs, Observer& observer);

} // namespace bootfarm
