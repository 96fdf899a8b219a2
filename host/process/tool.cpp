#include "host/process/tool.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

#include "host/process/watched_fd.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"

namespace bootfarm {
namespace {

constexpr Duration check_interval = 200ms;

/// Keeps the start of what comes from a pipe, and passes all of it on.
void follow_pipe(WatchedFd& pipe, std::string& kept,
                 const std::function<void(std::string_view)>& listener) {
  pipe.wait(WatchedFd::Wait::wait_read, [&] {
    const std::string_view bytes = pipe.read();
    if (kept.size() < limits::mib)
      kept += bytes;
    if (listener)
      listener(bytes);
    follow_pipe(pipe, kept, listener);
  });
}

} // namespace

std::optional<fs::path> find_program(const std::string& name, const fs::path& folder) {
  const auto runnable = [](const fs::path& path) {
    std::error_code unreadable;
    return fs::is_regular_file(path, unreadable) && access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos)
    return runnable(folder / name) ? std::optional(fs::absolute(folder / name)) : std::nullopt;
  const char* search = secure_getenv("PATH");
  // File system tools live in sbin, which an ordinary user's PATH lacks.
  std::istringstream places(std::string(search != nullptr ? search : "/usr/bin:/bin") +
                            ":/usr/sbin");
  for (std::string place; std::getline(places, place, ':');)
    if (runnable(fs::path(place) / name))
      return fs::absolute(fs::path(place) / name);
  return std::nullopt;
}

fs::path require_tool(const std::string& name, const std::string& package) {
  const auto tool = find_program(name);
  if (!tool)
    throw HostError(name + " is missing; install it with: sudo apt-get install " + package);
  return *tool;
}

ToolResult run_tool(const ProcessSpec& command, const ToolOptions& options) {
  const auto& [patience, on_message, on_output, is_unwanted] = options;
  Process process =
      spawn(command, patience || is_unwanted ? Attachment::own_group : Attachment::shared_group);
  process.input = {};
  ToolResult result;
  asio::io_context io(1);
  WatchedFd output(io, std::move(process.output));
  WatchedFd messages(io, std::move(process.messages));
  WatchedFd running(io, std::move(process.ended));
  follow_pipe(output, result.output, on_output);
  follow_pipe(messages, result.messages, on_message);
  running.wait(WatchedFd::Wait::wait_read, [&] { running.close(); });
  // A tool may close its output long before it ends, and a daemon of its may keep that open after.
  while (io.run_one_for(check_interval) > 0 || running.is_open()) {
    if ((patience && std::chrono::steady_clock::now() - process.started > *patience) ||
        (is_unwanted && is_unwanted())) {
      result.timed_out = true;
      kill(-process.pid, SIGKILL);
      break;
    }
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(process.pid, &status, 0));
  result.succeeded = status == 0;
  result.status = shell_status(status);
  return result;
}

} // namespace bootfarm
