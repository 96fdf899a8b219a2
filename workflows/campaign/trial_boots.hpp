#pragma once

#include "workflows/campaign/observer.hpp"

namespace bootfarm {

/// A few runs that are not kept, to measure or to learn from.
class TrialBoots {
public:
  /// Runs them. Throws HostError if the host cannot, and Interrupted on a signal.
  /// With a `folder`, they are kept after all.
  TrialBoots(const SharedExperiment& experiment, Plan plan, size_t jobs, Observer& observer,
             std::optional<uint64_t> seed = {}, const std::optional<std::string>& folder = {});

  const std::vector<RunRecord>& records() const { return records_; }
  Stream console(const RunRecord& record) const;
  std::string text(const RunRecord& record) const;

private:
  ScratchFolder scratch_;
  CampaignFolder folder_;
  std::vector<RunRecord> records_;
};

double measure_runs_per_hour(const ProfileSource& source, std::optional<size_t> wanted_jobs,
                             Observer& observer);

} // namespace bootfarm
