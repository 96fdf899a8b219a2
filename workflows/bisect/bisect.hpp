#pragma once

#include "workflows/campaign/open_campaign.hpp"
#include "host/bisect/bisect_folder.hpp"
#include "reports/bisect_report.hpp"

namespace bootfarm {

/// Carries a hunt through. Each step is a campaign, and the hunt's state is what those hold.
class Hunter {
public:
  /// `source` is the options's, with its secrets.
  Hunter(BisectFolder folder, ProfileSource source, Conductor& conductor,
         const FarmArguments& arguments);

  /// Prints the result.
  Exit hunt();

private:
  /// False if it does not build.
  bool prepare(size_t revision);
  void check_ends();
  void find_threshold();
  /// Takes the next step from disk, if it is there, and finishes it. None if the commit is skipped.
  std::optional<Series> take_step(size_t revision, Plan plan);
  OpenCampaign open_step(const CampaignFolder& step, size_t revision, Plan plan, size_t jobs);
  bool boot_cold(size_t revision, std::string_view why);
  void weigh_doubts();
  void weigh(size_t revision, const Series& series);
  bool is_end(size_t revision) const;
  /// Throws InputError for an end.
  void skip(size_t revision, std::string_view why);
  void search();

  BisectFolder folder_;
  const BisectOptions& options_;
  ProfileSource source_;
  Conductor* conductor_;
  FlagValue jobs_;
  bool json_;
  BisectSearch hunt_;
  HuntView view_;
  std::map<size_t, Subject> subjects_;
  /// By revision: runs in a row that told nothing of what is hunted.
  std::map<size_t, uint64_t> mute_runs_;
  /// Each step, with its launches that have no verdict counted as sightings.
  std::vector<std::pair<size_t, Trials>> at_worst_;
  uint64_t doubts_ = 0;
  Duration building_{};
  size_t timed_builds_ = 0;
  Duration booting_{};
};

} // namespace bootfarm
