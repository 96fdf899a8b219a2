#pragma once

#include <mutex>

#include "cli/commands.hpp"
#include "cli/live_page.hpp"
#include "cli/reporting.hpp"
#include "cli/terminal.hpp"
#include "host/web_server.hpp"
#include "reports/metrics.hpp"

namespace bootfarm {

/// Shows a workflow's notes and progress, publishes its metrics, keeps the time limit, and reports.
class TerminalObserver : public Observer {
public:
  /// Refuses bad flags and a busy port, so make it before anything is written.
  explicit TerminalObserver(const FarmArguments& arguments = {});

  void note(std::string_view message) override { say(message); }
  void on_prepared(const Profile& profile) override;
  void on_complete(const OpenCampaign& campaign) override;
  void on_start(const std::vector<OpenCampaign>& campaigns, bool is_trial) override;
  void on_progress(const std::function<std::vector<LiveFigures>()>& figures) override;
  void on_end(const std::vector<LiveFigures>& figures) override;
  bool is_out_of_time() const override;

  /// Publishes campaigns that other farms run.
  void show(std::vector<FarmSnapshot::Campaign> campaigns, const Merges& merges);

  /// Prints the reports, lingers for a last scrape, and gives the command's exit code.
  Exit report(const Ending& ending, const Merges& merges, Scope scope);
  /// The same, for each campaign by itself.
  Exit report(const CampaignResult& result);
  /// All but the reports. `exit` stands unless the farm stopped early.
  Exit finish(const Ending& ending, Exit exit);

private:
  /// What the progress of the running farm is measured against.
  struct Started {
    std::chrono::steady_clock::time_point at = std::chrono::steady_clock::now();
    bool is_trial = false;
    std::vector<Plan> plans;
    std::vector<LiveFigures> figures;
    uint64_t polls = 0;
    ProgressDisplay display;
  };

  void publish(std::vector<LiveFigures> figures, bool running, bool to_file);
  FarmSnapshot snapshot();
  void note_scrape();
  void linger();

  ReportStyle style_;
  std::optional<Duration> time_limit_;
  std::optional<Duration> linger_;
  FlagValue metrics_file_;
  bool warned_of_file_ = false;
  std::unique_ptr<Started> started_;
  std::vector<FarmSnapshot::Campaign> complete_;
  mutable std::mutex mutex_;
  std::optional<std::chrono::steady_clock::time_point> last_scrape_;
  /// The times between the last three scrapes, the later first.
  std::array<Duration, 2> scrape_intervals_{};
  FarmSnapshot snapshot_;
  LivePage page_;
  std::optional<WebServer> server_;
};

} // namespace bootfarm
