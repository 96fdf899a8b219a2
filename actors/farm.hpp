#pragma once

#include "host/campaign/live_console.hpp"
#include "host/campaign/store.hpp"
#include "host/experiment/experiment.hpp"
#include "models/campaign/live_figures.hpp"

namespace bootfarm {

/// One profile's campaign, as far as it has come.
struct ActiveCampaign {
  SharedExperiment experiment;
  Plan plan;
  uint64_t seed = 0;
  LiveFigures figures;
  bool keeps_disks = false;
};

struct FarmSetup {
  std::vector<ActiveCampaign> campaigns;
  size_t jobs = 1;
  EventLoop* loop = nullptr;
  Store* store = nullptr;
  /// For all runs together.
  uint64_t memory_bytes = UINT64_MAX;
  /// A scheduler signals the children along with the farm, and their ends are then no errors.
  bool (*is_signalled)() = [] { return false; };
  /// How many machines that are only listened to may live on beside the jobs.
  size_t most_listening = 0;
};

struct Ending {
  StopReason reason = StopReason::finished;
  std::string message;
  /// By campaign: why the host could not go on with it, while the others did.
  std::map<size_t, std::string> given_up;
};

/// Runs campaigns on actors, behind an interface without CAF. Any thread may call it.
class Farm {
public:
  /// Starts at once. The loop and the store must call nothing back once the farm is destroyed.
  explicit Farm(FarmSetup setup);
  Farm(const Farm&) = delete;
  Farm& operator=(const Farm&) = delete;
  ~Farm();

  /// Launches no more runs, and soon cuts those in flight.
  void stop(StopReason reason);

  /// How the campaigns ended, if they do within `patience`.
  std::optional<Ending> wait(Duration patience);

  /// By campaign; none if the farm has broken down.
  std::vector<LiveFigures> figures();

  LiveConsole console(size_t campaign, const ConsoleQuestion& question);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace bootfarm
