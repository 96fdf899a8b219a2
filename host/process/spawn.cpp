#include "host/process/spawn.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "host/shipped.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"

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

Fd without_blocking(Fd file) {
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
  std::vector<int> descriptors;
  std::array<int, 2> lifeline{};
  /// A keeper hears of the farm's end by SIGTERM, and starts with its signals blocked.
  bool is_keeper = false;
  bool has_session = false;
  int error = 0;
};

/// Runs in the child, in the farm's memory, so it makes system calls only. posix_spawn could not
/// tie the lifeline before the program starts. It never returns, so ASan's marks would stay
/// on the farm's stack.
[[gnu::no_sanitize_address]] int become_program(void* argument) {
  auto& handover = *static_cast<Handover*>(argument);
  bool ready = !handover.has_session || setsid() >= 0;
  // Closing one end of a pipe signals the owner of the other. The farm holds both.
  for (const int end : handover.lifeline)
    ready =
        ready && (end < 0 || (fcntl(end, F_SETOWN, -getpid()) == 0 &&
                              fcntl(end, F_SETSIG, handover.is_keeper ? SIGTERM : SIGKILL) == 0 &&
                              fcntl(end, F_SETFL, O_ASYNC) == 0));
  close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
  for (int number = 0; const int source : handover.descriptors) {
    ready = ready && dup2(source, number) >= 0 && fcntl(number, F_SETFD, 0) == 0;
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

Process spawn(const ProcessSpec& command, Attachment attachment) {
  const auto started = std::chrono::steady_clock::now();
  auto input = make_pipe();
  auto output = make_pipe();
  auto messages = make_pipe();
  auto lifeline = attachment == Attachment::own_group || attachment == Attachment::kept
                      ? make_pipe()
                      : std::array<Fd, 2>{};
  Handover handover{pointers_to(command.argv),
                    environment_with(command.environment),
                    command.folder.c_str(),
                    {input[0].get(), output[1].get(), messages[1].get()},
                    {lifeline[0].get(), lifeline[1].get()},
                    attachment == Attachment::kept,
                    attachment != Attachment::shared_group};
  std::ranges::copy(command.descriptors, std::back_inserter(handover.descriptors));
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
                  std::move(lifeline),
                  started};
  if (error != 0 && pid > 0)
    waitpid(pid, nullptr, 0);
  errno = error;
  require(error == 0, "cannot start " + std::string(handover.argv.front()) +
                          (error == ENOEXEC ? ", which may lack a #! line" : ""));
  return process;
}

} // namespace bootfarm
