#pragma once

#include "models/campaign/manifest.hpp"
#include "models/campaign/record.hpp"
#include "models/run/divergence.hpp"

namespace bootfarm {

struct Replay {
  Manifest manifest;
  RunRecord original;
  RunRecord again;
  bool identical = false;
  /// None if the original's console was not kept.
  std::optional<Divergence> divergence;
};

std::string text_report(const Replay& replay);
std::string json_report(const Replay& replay);

} // namespace bootfarm
