#pragma once

#include "models/causes/shake_result.hpp"
#include "reports/document.hpp"

namespace bootfarm {

/// `manifest` is that of the first step.
Conclusion conclude(const ShakeResult& result, const Manifest& manifest, const std::string& folder);

} // namespace bootfarm
