#pragma once

#include "models/trend/trend.hpp"

namespace bootfarm {

/// Finds the changes among some of the builds, all of which have the course's figure, and adds them
/// as a strand. Gives what keeps the last of them from being judged, if anything.
std::optional<std::string> follow_strand(Course& course, const std::vector<Build>& builds,
                                         std::vector<size_t> strand, double alpha,
                                         double confidence);

} // namespace bootfarm
