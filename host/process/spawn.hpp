#pragma once

#include <sys/types.h>

#include "host/files.hpp"
#include "host/machines/machine.hpp"

namespace bootfarm {

/// The farm's ends of a child's descriptors. None of them blocks.
struct Process {
  /// How many a running child takes.
  static constexpr size_t descriptors = 7;

  pid_t pid = -1;
  /// Readable once the child has ended.
  Fd ended;
  Fd input;
  Fd output;
  Fd messages;
  Fd qmp;
  /// When these close, the kernel kills the child's group: also if the farm is killed itself.
  std::array<Fd, 2> lifeline;
};

enum class Attachment : uint8_t {
  /// In a session and group of its own, on a lifeline.
  own_group,
  /// The same, under a keeper that ends all its descendants, and gives them time to clean up.
  kept,
  /// In the farm's group, so that it hears Ctrl-C and can clean up.
  shared_group,
};

/// Blocks until the program has started. Throws HostError if it cannot.
Process spawn(const LaunchSpec& spec, Attachment attachment);

/// Where a program is: relative to `folder` if the name has a slash, else on PATH.
std::optional<fs::path> find_program(const std::string& name, const fs::path& folder = {});

/// Throws HostError, naming Debian's package, if the tool is missing.
fs::path require_tool(const std::string& name, const std::string& package);

struct ToolResult {
  bool succeeded = false;
  bool timed_out = false;
  /// As a shell gives it: above 128 for a signal.
  int status = 0;
  std::string output;
  std::string messages;
};

/// How a tool is attended. One that may be killed gets a process group of its own.
struct ToolOptions {
  /// Past this, the tool is killed.
  std::optional<Duration> patience;
  /// These get its standard error and output as they come.
  std::function<void(std::string_view)> on_message;
  std::function<void(std::string_view)> on_output;
  /// Once this holds, it is killed too.
  std::function<bool()> is_unwanted;
};

/// Runs a tool to its end, and keeps the start of what it says.
ToolResult run_tool(const LaunchSpec& spec, const ToolOptions& attendance);

inline ToolResult capture(const std::vector<std::string>& argv,
                        std::optional<Duration> patience = {}) {
  return run_tool({argv}, {patience});
}

} // namespace bootfarm
