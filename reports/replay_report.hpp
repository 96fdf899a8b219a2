#pragma once

#include "models/campaign/replay.hpp"
#include "reports/document.hpp"

namespace bootfarm {

Conclusion conclude(const Replay& replay);

} // namespace bootfarm
