#pragma once

#include "cli/campaigns.hpp"
#include "host/bisect/hunt_folder.hpp"
#include "reports/hunt_report.hpp"

namespace bootfarm {

/// Carries a hunt through. Each step is a campaign, and the hunt's state is what those hold.
class Hunter {
public:
  Hunter(HuntFolder folder, Conductor& conductor, const FarmArguments& arguments);

  /// Prints the result.
  Exit hunt();

private:
  /// False if it does not build.
  bool prepare(size_t revision);
  void check_ends();
  void find_threshold();
  /// Takes the next step from disk, if it is there, and finishes it.
  Series take_step(size_t revision, Plan plan);
  void weigh(size_t revision, const Series& series);
  bool is_end(size_t revision) const;
  /// Throws InputError for an end.
  void skip(size_t revision, std::string_view why);
  void search();

  HuntFolder folder_;
  const Brief& brief_;
  Conductor* conductor_;
  Typed jobs_;
  bool json_;
  Hunt hunt_;
  HuntView view_;
  std::map<size_t, Subject> subjects_;
  /// By revision: runs in a row that told nothing of what is hunted.
  std::map<size_t, uint64_t> mute_runs_;
  Duration building_{};
  size_t timed_builds_ = 0;
  Duration booting_{};
};

} // namespace bootfarm
