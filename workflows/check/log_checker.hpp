#pragma once

#include <deque>

#include "cli/reporting.hpp"
#include "host/campaign/writer.hpp"
#include "parsers/console/judge.hpp"
#include "parsers/console/secret_list.hpp"

namespace bootfarm {

/// Judges consoles boot by boot. Each is either printed, or gathered into a series for the gate.
class LogChecker {
public:
  explicit LogChecker(const CheckArguments& arguments);

  Exit check_files(const std::vector<fs::path>& files);
  Exit check_campaign(const CampaignFolder& folder);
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
  Exit finish(std::function<std::string(uint64_t)> console_of);

  const CheckArguments* arguments_;
  Format format_;
  ProfileSource source_;
  ConsoleRules rules_;
  /// Without one, each boot is printed.
  std::optional<Manifest> manifest_;
  std::optional<CampaignWriter> writer_;
  std::optional<Series> series_;
  /// The boots of files wait here, since a series has to know its length.
  std::deque<RunRecord> boots_;
  std::vector<std::string> boot_names_;
  /// How often each console without times has come.
  std::map<uint64_t, uint64_t> untimed_;
  Counts printed_;
};

} // namespace bootfarm
