#pragma once

#include "models/campaign/manifest.hpp"
#include "models/temporal/specification.hpp"

namespace bootfarm {

struct SpecificationOptions {
  /// New values for constants and for the names of monitored objects.
  std::map<std::string, std::string> settings;
  /// For a drawing.
  bool with_edges = false;
};

/// Reads PEDL and MEDL, and builds every monitor. An InputError has a line, a column and a caret.
Specification read_specification(const std::vector<SpecificationFile>& files,
                                 const SpecificationOptions& options = {});

/// One property over a trace's own propositions.
Specification read_formula(const std::string& formula, bool with_edges = false);

} // namespace bootfarm
