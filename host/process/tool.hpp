#pragma once

#include "host/process/spawn.hpp"

namespace bootfarm {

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

/// A tool that may be killed gets a process group of its own.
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
ToolResult run_tool(const ProcessSpec& command, const ToolOptions& options);

inline ToolResult capture(const Words& argv, std::optional<Duration> patience = {}) {
  return run_tool({argv}, {patience});
}

} // namespace bootfarm
