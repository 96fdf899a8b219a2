#pragma once

#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// Reads and checks a profile. An InputError names the file, the line and the remedy. [target] may
/// be missing, since saved logs need none.
Profile read_profile(const ProfileSource& source);

} // namespace bootfarm
