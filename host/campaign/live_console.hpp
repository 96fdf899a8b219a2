#pragma once

#include "host/campaign/folder.hpp"

namespace bootfarm {

// A run's console is stored when the run ends. Until then, its farm hands it to `log --follow` over
// a socket that has no file, and that only the farm's user and root are answered on.

struct ConsoleQuestion {
  /// Zero for the run that has been under way longest.
  uint64_t run = 0;
  /// The bytes of finished blocks that the reader has already.
  uint64_t from = 0;
};

struct LiveConsole {
  /// Zero if no such run is under way.
  uint64_t run = 0;
  /// Tells one try at the run from the next.
  int64_t launched_ns = 0;
  /// The bytes of its finished blocks.
  uint64_t finished = 0;
  /// From the question's offset on, with the open block last.
  std::string packed;
};

class LiveConsoleServer {
public:
  explicit LiveConsoleServer(const CampaignFolder& folder);

  /// Answers a reader, if one waits.
  void serve(const std::function<LiveConsole(const ConsoleQuestion&)>& answer) const;

private:
  Fd socket_;
};

/// None if no farm on this host is running the campaign.
std::optional<LiveConsole> ask_for_console(const CampaignFolder& folder, ConsoleQuestion question);

} // namespace bootfarm
