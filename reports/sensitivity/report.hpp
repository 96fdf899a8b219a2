#pragma once

#include <functional>

#include "models/sensitivity/sensitivity.hpp"
#include "reports/document.hpp"

namespace bootfarm {

/// The command that prints a run of a scenario.
using ScenarioConsole = std::function<std::string(const Scenario&, uint64_t run)>;

Conclusion conclude(const Sensitivity& study, const ScenarioConsole& console_of);
std::string json_report(const Sensitivity& study);

} // namespace bootfarm
