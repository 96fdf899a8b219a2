#pragma once

#include "host/console_handover.hpp"
#include "models/campaign/replay.hpp"
#include "workflows/campaign/observer.hpp"

namespace bootfarm {

struct ReplayOptions {
  std::string folder;
  uint64_t run = 0;
  /// These give the secrets again.
  Words overrides;
  /// Holds the machine for a debugger on this port, or for 0 on a free one.
  std::optional<uint16_t> debugger_port;
  /// Where the replay is kept, if it is.
  std::optional<std::string> output;
  /// If set, it gets the console at the verdict.
  std::shared_ptr<ConsoleHandover> handover;
};

Replay replay_run(const ReplayOptions& options, Observer& observer);

} // namespace bootfarm
