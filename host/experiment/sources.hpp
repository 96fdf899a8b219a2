#pragma once

#include "host/files.hpp"
#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// A profile file, or else a shipped profile of that name.
ProfileSource load_profile_source(const std::string& name, std::vector<std::string> overrides);

/// The same for a study of failure mechanisms.
ProfileSource load_study_source(const std::string& name, std::vector<std::string> overrides);

/// Reads the profiles that it extends now.
void load_bases(ProfileSource& source);

/// Reads the specifications that the profile names now.
void load_specifications(ProfileSource& source);

/// Adds a file in `folder`, or else a shipped specification of that name. NAME.pedl comes with
/// NAME.medl.
void load_specification(const std::string& name, const fs::path& folder,
                        std::vector<SpecificationFile>& files);

} // namespace bootfarm
