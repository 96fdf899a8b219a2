#pragma once

#include "models/campaign/manifest.hpp"
#include "models/mechanism/study.hpp"

namespace bootfarm::mechanism {

/// Paths stay as they are written. Throws InputError with the line.
Study read_study(const ProfileSource& source);

/// Applies --set to a study that has begun, where only the view can change.
View read_view(View view, const std::vector<std::string>& overrides);

} // namespace bootfarm::mechanism
