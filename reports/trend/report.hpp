#pragma once

#include "models/trend/trend.hpp"
#include "reports/document.hpp"

namespace bootfarm {

/// A conclusion for each history.
Document trend_document(const std::vector<Trend>& trends);

/// The command that finds the commit behind a change. Empty unless its builds have commits as
/// labels.
Words bisect_command_for(const Trend& trend, const Course& course, const Course::Change& change);

std::string trend_json(const Trend& trend, const Words& reasons);

/// Each build's value, the levels that were found, and a mark at each change.
Plot course_plot(const Trend& trend, const Course& course);

} // namespace bootfarm
