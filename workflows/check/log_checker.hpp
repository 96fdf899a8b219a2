#pragma once

#include <deque>

#include "models/campaign/series.hpp"
#include "models/run/judged_log.hpp"
#include "parsers/console/judge.hpp"
#include "parsers/console/secret_list.hpp"
#include "workflows/campaign/observer.hpp"

namespace bootfarm {

struct CheckOptions {
  /// Without a path, the logs are judged by their findings alone.
  ProfileSource source;
  /// Logs make one series, as a campaign's runs do under a profile.
  bool wants_series = false;
  /// Where the series is saved, if it is.
  std::optional<std::string> folder;
  /// Gets each boot, unless they make a series.
  std::function<void(const JudgedLog&)> on_boot;
};

/// Judges consoles boot by boot. Each is either passed on, or gathered into a series for the gate.
class LogChecker {
public:
  explicit LogChecker(CheckOptions options);

  /// False if one of them cannot be read.
  bool check_files(const std::vector<fs::path>& files, Observer& observer);
  void check_campaign(const CampaignFolder& folder);

  const std::optional<Series>& series() const { return series_; }
  /// The file that a run of the series came from.
  const std::string& boot_name(uint64_t run) const { return boot_names_.at(run - 1); }
  /// The decision on boots that make no series.
  Decision decide_boots(Observer& observer) const;
  const ConsoleRules& rules() const { return rules_; }

private:
  /// Where a boot's console lies.
  struct Place {
    std::string name;
    uint64_t boot = 1;
    bool is_one_of_several = false;
    uint64_t lines_before = 0;
  };

  void begin(const Manifest& original, const std::string& consoles);
  void check_file(const fs::path& file);
  void judge_again(const CampaignFolder& folder, const Profile& original, RunRecord record);
  /// Gives the outcome, with its secrets masked.
  Outcome tell(const Judge& judge, const Place& place, SecretList& secrets);
  void keep(PendingEntry pending);
  bool has_profile() const { return !options_.source.path.empty(); }

  CheckOptions options_;
  ConsoleRules rules_;
  /// Without one, each boot is passed on.
  std::optional<Manifest> manifest_;
  std::optional<CampaignWriter> writer_;
  std::optional<Series> series_;
  /// The boots of files wait here, since a series has to know its length.
  std::deque<RunRecord> boots_;
  std::vector<std::string> boot_names_;
  /// How often each console without times has come.
  std::map<uint64_t, uint64_t> untimed_;
  Counts passed_on_;
};

} // namespace bootfarm
