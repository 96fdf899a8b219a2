#pragma once

#include "host/machines/machine.hpp"
#include "host/process/background_tool.hpp"

namespace bootfarm {

/// Runs one probe again and again, until it exits with 0 or its deadline has passed.
class Prober : public std::enable_shared_from_this<Prober> {
public:
  /// Gets a `probe` item, or a host fault if the program cannot start.
  using Done = std::function<void(StreamItem)>;

  /// Each of `environment`'s ports also takes its variable's place in the probe's words.
  Prober(EventLoop& loop, PreparedProbe probe, const Words& environment, Done done);

  void try_once();
  /// `done` is not called after this.
  void cancel();

private:
  using Clock = std::chrono::steady_clock;

  void take_result(const BackgroundTool::Result& result);

  EventLoop* loop_;
  PreparedProbe probe_;
  Done done_;
  Clock::time_point began_ = Clock::now();
  std::shared_ptr<BackgroundTool> tool_;
  std::optional<BackgroundTool::Result> last_;
  asio::steady_timer pause_{loop_->io};
};

} // namespace bootfarm
