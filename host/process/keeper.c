// Usage: bootfarm-keeper PROGRAM [WORD...]
// Runs one run's command, and ends everything that it started, also what left its process group.
// It outlives a farm that is killed, so a board is switched off then too.
//
// SIGTERM ends the command, and SIGUSR1 freezes it. The keeper exits as the command did. It has to
// be started with every signal blocked.

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
  // A filter that the command left running may still hold its last lines.
  flush_ms = 100,
  // Most commands are gone by then, which spares the search through /proc.
  group_ms = 20,
  // A command may have a board to switch off.
  clean_up_ms = 500,
  deepest_family = 256,
};

static pid_t command;
static int command_status;
static bool command_has_ended;
static bool is_told_to_end;

static long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/// Whether any process is left. Orphans become the keeper's children, so it sees them all.
static bool reap(void) {
  for (;;) {
    int status = 0;
    const pid_t pid = waitpid(-1, &status, WNOHANG);
    if (pid <= 0)
      return pid == 0;
    if (pid == command) {
      command_status = status;
      command_has_ended = true;
    }
  }
}

static void await_signal(long ms) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  sigaddset(&wanted, SIGTERM);
  sigaddset(&wanted, SIGUSR1);
  const struct timespec patience = {ms / 1000, ms % 1000 * 1000000};
  const int number = sigtimedwait(&wanted, NULL, ms < 0 ? NULL : &patience);
  is_told_to_end = is_told_to_end || number == SIGTERM;
  if (number == SIGUSR1 && !is_told_to_end && !command_has_ended)
    kill(-command, SIGSTOP);
}

/// False once no process is left.
static bool any_left_at(long end, bool unless_told) {
  while (reap()) {
    const long left = end - now_ms();
    if (left <= 0 || (unless_told && is_told_to_end))
      return true;
    await_signal(left);
  }
  return false;
}

/// The number that stands `skip` characters after the last `mark` in a file of /proc.
static pid_t read_pid(const char* path, char mark, int skip) {
  char text[512] = {0};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  const ssize_t size = read(file, text, 128);
  close(file);
  const char* found = size > 0 ? strrchr(text, mark) : NULL;
  return found != NULL ? (pid_t)strtol(found + skip, NULL, 10) : 0;
}

static bool is_descendant(pid_t pid) {
  for (int depth = 0; depth < deepest_family && pid > 1; ++depth) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    pid = read_pid(path, ')', 4);
    if (pid == getpid())
      return true;
  }
  return false;
}

/// Process numbers wrap around.
static bool started_by(pid_t pid, pid_t newest) {
  return newest >= command ? pid > command && pid <= newest : pid > command || pid <= newest;
}

/// SIGTERM spares the command's group, which has had one, and what is newer than `newest`: that may
/// be the very program that switches the board off.
static void signal_descendants(int number, pid_t newest) {
  DIR* processes = opendir("/proc");
  for (const struct dirent* entry; processes != NULL && (entry = readdir(processes)) != NULL;) {
    const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
    if (pid > 0 && (number == SIGKILL || (started_by(pid, newest) && getpgid(pid) != command)) &&
        is_descendant(pid)) {
      kill(pid, number);
      kill(pid, SIGCONT);
    }
  }
  if (processes != NULL)
    closedir(processes);
}

static void end_all(void) {
  is_told_to_end = true;
  const long start = now_ms();
  const pid_t newest = read_pid("/proc/loadavg", ' ', 1);
  kill(-command, SIGTERM);
  kill(-command, SIGCONT);
  if (!any_left_at(start + group_ms, false))
    return;
  signal_descendants(SIGTERM, newest);
  // Again and again, since they may still be forking. One that is another user's cannot be ended.
  for (long end = start + clean_up_ms; end < start + 4 * clean_up_ms && any_left_at(end, false);
       end += group_ms) {
    kill(-command, SIGKILL);
    signal_descendants(SIGKILL, newest);
  }
}

static void start(char** words) {
  static volatile int error;
  sigset_t none;
  sigemptyset(&none);
  // With vfork the command has its group before any signal can be meant for it.
  command = vfork(); // NOLINT(bugprone-*)
  if (command == 0) {
    setsid();
    sigprocmask(SIG_SETMASK, &none, NULL);
    execv(words[0], words);
    error = errno;
    _exit(127);
  }
  error = command < 0 ? errno : error;
  if (error == 0)
    return;
  fprintf(stderr, "bootfarm-keeper: cannot start %s%s: %s\n", words[0],
          error == ENOEXEC ? ", which may lack a #! line" : "", strerror(error));
  _exit(127);
}

int main(int argc, char** argv) {
  if (argc < 2)
    return 2;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  start(argv + 1);
  close(STDIN_FILENO);
  // As a reader of both pipes, it keeps SIGPIPE from a command that cleans up after a dead farm.
  open("/proc/self/fd/1", O_RDONLY | O_NONBLOCK);
  open("/proc/self/fd/2", O_RDONLY | O_NONBLOCK);
  while (reap() && !command_has_ended && !is_told_to_end)
    await_signal(-1);
  if (any_left_at(now_ms() + flush_ms, true))
    end_all();

  if (!command_has_ended || !WIFSIGNALED(command_status))
    return command_has_ended ? WEXITSTATUS(command_status) : 1;
  prctl(PR_SET_DUMPABLE, 0);
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, WTERMSIG(command_status));
  sigprocmask(SIG_UNBLOCK, &fatal, NULL);
  raise(WTERMSIG(command_status));
  return 128 + WTERMSIG(command_status);
}
