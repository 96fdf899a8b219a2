#include "host/signals.hpp"

#include <atomic>
#include <csignal>

namespace bootfarm {
namespace {

std::atomic<bool> stop_requested;

} // namespace

void catch_stop_signals() {
  const auto note = [](int /*signal*/) { stop_requested = true; };
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  // Under nohup a hang-up is meant to be ignored.
  if (std::signal(SIGHUP, note) == SIG_IGN)
    std::signal(SIGHUP, SIG_IGN);
  // Nor must a reader that has gone away, or a child that reads no input, end the farm.
  std::signal(SIGPIPE, SIG_IGN);
}

bool is_stop_requested() {
  return stop_requested;
}

} // namespace bootfarm
