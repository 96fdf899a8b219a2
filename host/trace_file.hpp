#pragma once

#include "host/files.hpp"
#include "models/run/event.hpp"
#include "parsers/console/rules.hpp"

namespace bootfarm {

/// Where the parts of a trace go.
struct TraceSink {
  /// From JSON lines or a dumped buffer.
  std::function<void(const Record&)> record;
  /// From a console.
  std::function<void(const Event&)> event;
  /// All that has arrived has been passed on.
  std::function<void()> caught_up;
};

/// Reads JSON lines, a console or a memory dump, from a file or as it comes from a stream. `rules`
/// has a specification. Gives the propositions that were never true.
std::vector<std::string> read_trace(const fs::path& path, const ConsoleRules& rules,
                                    bool has_propositions, const TraceSink& sink);

} // namespace bootfarm
