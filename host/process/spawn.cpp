#include "host/process/spawn.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

#include "host/machines/qemu/guest_memory.hpp"
#include "host/experiment/sources.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

void require(bool success, std::string_view what) {
  if (!success)
    throw HostError(describe_errno(what));
}

/// The reading end first.
std::array<Fd, 2> make_pipe() {
  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::array<Fd, 2> make_socket_pair() {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0,
          "cannot make a socket");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd without_blocking(Fd file) {
  if (file)
    fcntl(file.get(), F_SETFL, O_NONBLOCK);
  return file;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> result;
  result.reserve(words.size() + 1);
  for (const auto& word : words)
    result.push_back(const_cast<char*>(word.c_str()));
  return result;
}

std::vector<char*> environment_with(const std::vector<std::string>& additions) {
  auto result = pointers_to(additions);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const auto overrides = [&](std::string_view added) {
      return inherited.starts_with(added.substr(0, added.find('=') + 1));
    };
    if (std::none_of(additions.begin(), additions.end(), overrides))
      result.push_back(*entry);
  }
  result.push_back(nullptr);
  return result;
}

/// Shared with the child until it execs.
struct Handover {
  std::vector<char*> argv;
  std::vector<char*> environment;
  const char* folder = nullptr;
  std::array<int, 5> descriptors{};
  std::array<int, 2> lifeline{};
  /// A keeper hears of the farm's end by SIGTERM, and starts with its signals blocked.
  bool is_keeper = false;
  int error = 0;
};

/// Runs in the child, in the farm's memory, so it makes system calls only. posix_spawn could not
/// tie the lifeline before the program starts. It never returns, so ASan's marks would stay
/// on the farm's stack.
[[gnu::no_sanitize_address]] int become_program(void* argument) {
  auto& handover = *static_cast<Handover*>(argument);
  bool ready = handover.lifeline[0] < 0 || setsid() >= 0;
  // Closing one end of a pipe signals the owner of the other. The farm holds both.
  for (const int end : handover.lifeline)
    ready =
        ready && (end < 0 || (fcntl(end, F_SETOWN, -getpid()) == 0 &&
                              fcntl(end, F_SETSIG, handover.is_keeper ? SIGTERM : SIGKILL) == 0 &&
                              fcntl(end, F_SETFL, O_ASYNC) == 0));
  close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
  for (int number = 0; const int source : handover.descriptors) {
    ready = ready && (source < 0 || (dup2(source, number) >= 0 && fcntl(number, F_SETFD, 0) == 0));
    ++number;
  }
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ})
    signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  if (!handover.is_keeper)
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
  if (ready && (*handover.folder == '\0' || chdir(handover.folder) == 0))
    execve(handover.argv[0], handover.argv.data(), handover.environment.data());
  handover.error = errno;
  _exit(127);
}

} // namespace

Process spawn(const LaunchSpec& spec, Attachment attachment) {
  auto input = make_pipe();
  auto output = make_pipe();
  auto messages = make_pipe();
  auto qmp = spec.is_qemu ? make_socket_pair() : std::array<Fd, 2>{};
  auto lifeline = attachment != Attachment::shared_group ? make_pipe() : std::array<Fd, 2>{};
  // Opened anew, since each QEMU reads it from the start.
  const Fd state(
      spec.checkpoint ? open(path_of(spec.checkpoint->state).c_str(), O_RDONLY | O_CLOEXEC) : -1);
  require(state || !spec.checkpoint, "cannot open the checkpoint");
  Handover handover{pointers_to(spec.argv),
                    environment_with(spec.environment),
                    spec.folder.c_str(),
                    {input[0].get(), output[1].get(), messages[1].get(), qmp[1].get(), state.get()},
                    {lifeline[0].get(), lifeline[1].get()},
                    attachment == Attachment::kept};
  if (handover.is_keeper) {
    static std::string keeper = library_folder() / "bootfarm-keeper";
    handover.argv.insert(handover.argv.begin(), keeper.data());
  }
  handover.argv.push_back(nullptr);

  // The farm's handlers must not run in the child.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  alignas(16) std::array<char, 32 * limits::kib> stack{};
  int ended = -1;
  const pid_t pid = clone(become_program, stack.data() + stack.size(),
                          CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD, &handover, &ended);
  const int error = pid < 0 ? errno : handover.error;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);

  Process process{pid,
                  Fd(ended),
                  without_blocking(std::move(input[1])),
                  without_blocking(std::move(output[0])),
                  without_blocking(std::move(messages[0])),
                  without_blocking(std::move(qmp[0])),
                  std::move(lifeline)};
  if (error != 0 && pid > 0)
    waitpid(pid, nullptr, 0);
  errno = error;
  require(error == 0, "cannot start " + std::string(handover.argv.front()) +
                          (error == ENOEXEC ? ", which may lack a #! line" : ""));
  return process;
}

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

ToolResult run_tool(const LaunchSpec& spec, const ToolOptions& attendance) {
  const auto& [patience, on_message, on_output, is_unwanted] = attendance;
  Process process =
      spawn(spec, patience || is_unwanted ? Attachment::own_group : Attachment::shared_group);
  process.input = {};
  const auto start = std::chrono::steady_clock::now();
  ToolResult captured;

  std::array<pollfd, 2> pipes{
      {{process.output.get(), POLLIN, 0}, {process.messages.get(), POLLIN, 0}}};
  pollfd ended{process.ended.get(), POLLIN, 0};
  // A tool may close its output long before it ends.
  while (pipes[0].fd >= 0 || pipes[1].fd >= 0 || poll(&ended, 1, 200) <= 0) {
    if ((patience && std::chrono::steady_clock::now() - start > *patience) ||
        (is_unwanted && is_unwanted())) {
      captured.timed_out = true;
      kill(-process.pid, SIGKILL);
      break;
    }
    if (pipes[0].fd < 0 && pipes[1].fd < 0)
      continue;
    // A daemon that the tool left behind may keep the pipes open.
    const bool has_ended = poll(&ended, 1, 0) > 0;
    if (poll(pipes.data(), pipes.size(), 200) == 0 && has_ended)
      break;
    for (pollfd& pipe : pipes) {
      const bool is_output = &pipe == pipes.data();
      const auto piece = read_some(is_output ? process.output : process.messages);
      const std::string_view bytes = piece.value_or("");
      if (std::string& kept = is_output ? captured.output : captured.messages;
          kept.size() < limits::mib)
        kept += bytes;
      if (const auto& listener = is_output ? on_output : on_message)
        listener(bytes);
      if (!piece)
        pipe.fd = -1;
    }
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(process.pid, &status, 0));
  captured.succeeded = status == 0;
  captured.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return captured;
}

} // namespace bootfarm
