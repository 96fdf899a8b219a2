#pragma once

#include "host/campaign/writer.hpp"
#include "host/experiment/experiment.hpp"
#include "models/campaign/live_figures.hpp"

namespace bootfarm {

/// A campaign that this process holds the lock of.
struct OpenCampaign {
  /// Null if it needs no more runs.
  SharedExperiment experiment;
  CampaignWriter writer;
  LiveFigures figures;
};

/// Hears of a workflow's progress. Workflows print nothing themselves.
class Observer {
public:
  virtual ~Observer() = default;

  /// A sentence for the user: what is being done, or a warning.
  virtual void note(std::string_view /*message*/) {}
  virtual void on_prepared(const Profile& /*profile*/) {}
  /// A campaign turned out to need no more runs.
  virtual void on_complete(const OpenCampaign& /*campaign*/) {}

  /// A farm starts. Trial boots are not kept, so nothing of them should be published.
  virtual void on_start(const std::vector<OpenCampaign>& /*campaigns*/, bool /*is_trial*/) {}
  /// Comes ten times a second. Asking for the figures costs a copy of them.
  virtual void on_progress(const std::function<std::vector<LiveFigures>()>& /*figures*/) {}
  virtual void on_end(const std::vector<LiveFigures>& /*figures*/) {}

  virtual bool is_out_of_time() const { return false; }
};

} // namespace bootfarm
