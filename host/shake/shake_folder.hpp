#pragma once

#include "host/campaign/folder.hpp"
#include "models/causes/shake_result.hpp"

namespace bootfarm {

/// A `shake` on disk. Each of its boots is a campaign of one run, with that run's faults.
struct ShakeFolder {
  fs::path path;

  bool exists() const;
  /// From 1.
  CampaignFolder step(uint64_t number) const;
  ShakeResult result() const;
  void save(const ShakeResult& result) const;
};

} // namespace bootfarm
