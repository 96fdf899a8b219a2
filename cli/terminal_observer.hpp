#pragma once

#include <mutex>

#include "actors/farm.hpp"
#include "cli/commands/commands.hpp"
#include "cli/reporting.hpp"
#include "host/metrics_server.hpp"
#include "reports/metrics.hpp"

namespace bootfarm {

/// A campaign that this process holds the lock of.
struct OpenCampaign {
  std::shared_ptr<const Experiment> experiment;
  CampaignWriter writer;
  LiveFigures figures;
};

/// Runs campaigns side by side for a command: shows progress, publishes metrics, heeds signals and
/// the time limit, and reports.
class Conductor {
public:
  /// Refuses bad flags and a busy port, so make it before anything is written.
  explicit Conductor(const FarmArguments& arguments);

  /// Keeps a campaign that needs no more runs in the metrics.
  void show_complete(const OpenCampaign& campaign);
  /// Publishes campaigns that other farms run.
  void show(std::vector<FarmSnapshot::Campaign> campaigns);
  Ending conduct(std::vector<OpenCampaign>& campaigns, size_t jobs);

  bool is_out_of_time() const;
  /// Prints the reports, lingers for a last scrape, and gives the command's exit code.
  Exit report(const Ending& ending, const Merges& merges, Scope scope) const;
  /// The same, for each campaign by itself.
  Exit report(const Ending& ending, const std::vector<CampaignFolder>& folders) const;
  /// All but the reports. `exit` stands unless the farm stopped early.
  Exit finish(const Ending& ending, Exit exit) const;

private:
  Ending follow(Farm& farm, const std::vector<OpenCampaign>& campaigns);
  void publish(std::vector<LiveFigures> figures, bool running, bool to_file);
  FarmSnapshot snapshot();
  void note_scrape();
  void linger() const;

  Format format_;
  std::optional<Duration> time_limit_;
  std::optional<Duration> linger_;
  FlagValue metrics_file_;
  bool warned_of_file_ = false;
  /// What earlier campaigns of this process have been charged.
  Duration cpu_charged_{};
  std::vector<FarmSnapshot::Campaign> complete_;
  mutable std::mutex mutex_;
  std::optional<std::chrono::steady_clock::time_point> last_scrape_;
  /// The times between the last three scrapes, the later first.
  std::array<Duration, 2> scrape_intervals_{};
  FarmSnapshot snapshot_;
  std::optional<MetricsServer> server_;
};

} // namespace bootfarm
