#pragma once

#include "host/campaign/folder.hpp"
#include "host/disks/state_image.hpp"
#include "host/experiment/experiment.hpp"
#include "models/powercut/cut_plan.hpp"

namespace bootfarm {

/// What `powercut` keeps beside the campaign of its cuts, in the same folder.
struct CutFolder {
  fs::path path;

  /// The one that a campaign's cuts come from: its own folder, or the one that it shrinks a state
  /// of.
  static CutFolder of(const CampaignFolder& campaign);

  fs::path plan_file() const { return path / "powercut.json"; }
  bool exists() const;
  /// The run that was recorded.
  CampaignFolder recording() const { return {path / "recording"}; }
  fs::path data_file() const { return path / "recording" / "writes.data"; }
  /// A new one, for the next few states of a shrinking.
  CampaignFolder next_step() const;

  CutPlan plan() const;
  void save(const CutPlan& plan) const;

  bool has_writes() const;
  /// `stages` are those of the recorded run, whose secrets are left out of the data.
  void save(const Recording& recording, const Fd& data, const std::vector<Stage>& stages) const;
  /// Without the data, which a report does not need.
  Recording writes(const CutPlan& plan) const;
  /// `source` gives the secrets again. Throws InputError if it does not, or the data has changed.
  std::shared_ptr<const RecordedDisks> disks(const CutPlan& plan, ProfileSource source) const;

  /// Gives the experiment of a recovery its cuts, and the recording that they are made of.
  void load_into(Experiment& experiment, const CutPlan& plan) const;
};

} // namespace bootfarm
