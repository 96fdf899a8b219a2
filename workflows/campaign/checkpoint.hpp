#pragma once

#include "workflows/campaign/observer.hpp"

namespace bootfarm {

/// The experiment whose runs start from the profile's checkpoint, or the same if there is none to
/// take. Throws GuestFailure if the boot to it fails, and InputError if the guest cannot be held
/// there.
SharedExperiment take_checkpoint(SharedExperiment experiment, Observer& observer);

} // namespace bootfarm
