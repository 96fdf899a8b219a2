#pragma once

#include "models/bisect/findings.hpp"
#include "reports/document.hpp"

namespace bootfarm {

/// One line on the latest step.
std::string step_text(const BisectFindings& hunt);
std::string step_json(const BisectFindings& hunt);

Conclusion conclude(const BisectFindings& hunt);

} // namespace bootfarm
