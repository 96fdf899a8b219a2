#pragma once

#include "host/machines/machine.hpp"

namespace bootfarm {

/// The real launcher. One thread serves every child, and another starts them, since that blocks.
class EventLoop : public Launcher {
public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  /// Kills what is still running.
  ~EventLoop() override;

  std::unique_ptr<Instance> launch(LaunchSpec spec, Sink sink) override;

  /// Drops every child and its sink. No sink is called after this.
  void shut_down();

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace bootfarm
