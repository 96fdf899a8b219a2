#pragma once

#include "host/mechanism/study_folder.hpp"

namespace bootfarm::mechanism {

struct TracedRun {
  RunEnd end;
  /// The tracer's last record. None if the program was killed, or became another.
  std::optional<State> last;
  /// The start of its standard error.
  std::string messages;
  /// The start of its standard output.
  std::string output;
};

/// How long a run may take.
struct Allowance {
  uint64_t blocks = 0;
  Duration time{};
};

/// Throws HostError, with the reason, if programs cannot be confined on this host.
void require_sandbox();

/// Runs one executable on a pair's input, under the tracer and the study's limits, in a scratch
/// folder. `take` gets its states and `cover` its code as they come.
TracedRun trace_run(const StudyFolder& folder, const Study& study, size_t pair,
                    const std::string& executable, Allowance allowance,
                    const std::function<void(States)>& take,
                    const std::function<void(uint64_t, uint64_t)>& cover = {});

/// The same run without the tracer, as a user who has saved the executable would have it.
RunEnd run_untraced(const StudyFolder& folder, const Study& study, size_t pair,
                    const std::string& executable, Duration time);

/// Also what a program has made unwritable.
void remove_scratch(const fs::path& folder);

} // namespace bootfarm::mechanism
