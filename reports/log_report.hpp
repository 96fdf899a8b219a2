#pragma once

#include "models/run/judged_log.hpp"

namespace bootfarm {

/// `stages` is empty for a log that was judged without a profile.
std::string text_report(const JudgedLog& log, const std::vector<std::string>& stages);
std::string json_report(const JudgedLog& log, const std::vector<std::string>& stages);

} // namespace bootfarm
