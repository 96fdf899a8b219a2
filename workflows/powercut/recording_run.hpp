#pragma once

#include "host/powercut/cut_folder.hpp"
#include "workflows/campaign/observer.hpp"

namespace bootfarm {

/// The source of the one run that the cuts are planned from.
ProfileSource source_of_recording(ProfileSource source);

/// Throws InputError unless the power of this experiment can be cut in that way.
void require_cuttable(const Experiment& experiment, CutMethod method);

/// Boots `experiment` once, into the folder's recording. Throws InputError past a limit.
void record_run(const CutFolder& folder, const CutPlan& plan, const Experiment& experiment,
                Observer& observer);

/// Takes the recording of another folder. Throws InputError if it is of another experiment.
void copy_recording(const CutFolder& from, const CutFolder& to, const CutPlan& plan,
                    const Experiment& experiment, Observer& observer);

/// Gives the plan the times of the recorded run, or else its obstacle.
void read_recorded_run(const CutFolder& folder, const Experiment& experiment, CutPlan& plan);

/// Gives a finding the stage and the console line at its cut.
void note_moment(const CutFolder& folder, const CutPlan& plan, CutFinding& finding);

} // namespace bootfarm
