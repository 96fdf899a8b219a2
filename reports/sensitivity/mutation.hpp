#pragma once

#include "models/sensitivity/mutation.hpp"
#include "reports/document.hpp"
#include "reports/json.hpp"

namespace bootfarm {

Conclusion conclude(const Mutation& mutation, const std::string& folder);

/// What every report says of a site.
Json site_json(const mechanism::Site& site);

} // namespace bootfarm
