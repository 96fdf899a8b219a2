#include "tracer.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct delay {
  long fault;
  long long milliseconds;
  /// It counts down, and the start that finds it at 1 is held.
  long starts_left;
  char program[256];
  pid_t held;
  long long release_at;
};

static struct delay delays[16];
static size_t planned, unfinished;
static long listing = -1;
static void (*awaited_work)(void);
/// Mounted for this process alone, since init may mount them late, or never.
static int proc = -1, devices = -1;

void plan_delay(long fault, const char* order) {
  if (planned == sizeof delays / sizeof *delays)
    return;
  struct delay* delay = &delays[planned++];
  char* rest = NULL;
  delay->fault = fault;
  delay->milliseconds = strtoll(order, &rest, 10);
  delay->starts_left = strtol(rest, &rest, 10);
  snprintf(delay->program, sizeof delay->program, "%s", rest + (*rest == ' '));
  unfinished = planned;
}

void plan_listing(long fault) {
  listing = fault;
}

static int mount_privately(const char* type) {
  if (mount(type, "/dev", type, 0, NULL) != 0)
    return -1;
  const int folder = open("/dev", O_PATH | O_CLOEXEC);
  umount2("/dev", MNT_DETACH);
  return folder;
}

/// Through the kernel's log, which puts a whole line between the programs' own. It is opened anew,
/// since each opening may write only ten lines at a time.
__attribute__((format(printf, 2, 3))) static void tell(long fault, const char* format, ...) {
  char text[400];
  char line[480];
  va_list arguments;
  va_start(arguments, format);
  // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it is started above.
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  const int log = openat(devices, "kmsg", O_WRONLY);
  const int size =
      snprintf(line, sizeof line, "%sbootfarm-fault: %ld %s\n", log >= 0 ? "<0>" : "", fault, text);
  if (write(log >= 0 ? log : STDOUT_FILENO, line, (size_t)size) < 0)
    perror("bootfarm-fault");
  close(log);
}

static size_t read_about(pid_t process, const char* file, char* text, size_t size) {
  char path[40];
  snprintf(path, sizeof path, "%d/%s", process, file);
  const int input = openat(proc, path, O_RDONLY);
  const ssize_t count = input >= 0 ? read(input, text, size - 1) : 0;
  close(input);
  text[count > 0 ? count : 0] = '\0';
  return count > 0 ? (size_t)count : 0;
}

static const char* last_part(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash != NULL ? slash + 1 : path + (*path == '-' || *path == '@');
}

/// The kernel names a script by its file, but keeps 15 characters. The words have all of them.
static const char* program_of(pid_t process) {
  static char name[32];
  static char words[1024];
  read_about(process, "comm", name, sizeof name);
  name[strcspn(name, "\n")] = '\0';
  // The shim has taken init's place, and moved it to a name with this ending.
  char* moved = process == 1 ? strrchr(name, '.') : NULL;
  if (moved != NULL && strncmp(moved, ".bootfarm", strlen(moved)) == 0)
    *moved = '\0';
  const size_t size = read_about(process, "cmdline", words, sizeof words);
  for (const char* word = words; word < words + size; word += strlen(word) + 1)
    if (strlen(name) == 15 && strncmp(last_part(word), name, 15) == 0)
      return last_part(word);
  // BusyBox's shell starts an applet as /proc/self/exe.
  return strcmp(name, "exe") == 0 ? last_part(words) : name;
}

static long long milliseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static void follow_root(void) {
  struct stat own;
  struct stat inits;
  const int root = openat(proc, "1/root", O_PATH);
  if (stat("/", &own) == 0 && fstat(root, &inits) == 0 && own.st_dev != inits.st_dev &&
      fchdir(root) == 0 && chroot(".") == 0) {
    awaited_work();
    awaited_work = NULL;
  }
  close(root);
}

/// True if the process is to stay stopped.
static bool note_start(pid_t process) {
  if (process == 1 && awaited_work != NULL)
    follow_root();
  const char* program = program_of(process);
  if (listing >= 0)
    tell(listing, "start %d %s", process, program);
  bool is_held = false;
  for (struct delay* delay = delays; delay < delays + planned; ++delay) {
    if (strcmp(delay->program, program) != 0 || delay->starts_left-- != 1)
      continue;
    tell(delay->fault, "fired");
    delay->held = process;
    delay->release_at = milliseconds_now() + delay->milliseconds + 1;
    is_held = true;
  }
  return is_held;
}

static void follow(pid_t process, int status) {
  const int event = status >> 16;
  long passed_on = WSTOPSIG(status);
  if (!WIFSTOPPED(status)) {
    if (listing >= 0)
      tell(listing, "end %d", process);
  } else if (event == PTRACE_EVENT_STOP && passed_on != SIGTRAP) {
    ptrace(PTRACE_LISTEN, process, NULL, NULL);
  } else if (event != PTRACE_EVENT_EXEC || !note_start(process)) {
    passed_on = event != 0 ? 0 : passed_on;
    ptrace(PTRACE_CONT, process, NULL, passed_on);
  }
}

/// Lets go of those that are due, and gives the milliseconds until the next.
static long long release_due(void) {
  long long wait = 3600000;
  for (struct delay* delay = delays; delay < delays + planned; ++delay) {
    const long long left = delay->release_at - milliseconds_now();
    if (delay->held != 0 && left <= 0) {
      ptrace(PTRACE_CONT, delay->held, NULL, NULL);
      delay->held = 0;
      --unfinished;
    } else if (delay->held != 0 && left < wait) {
      wait = left;
    }
  }
  return wait;
}

/// It ends as soon as it can, which lets go of every process, so that the rest of the boot is
/// plain.
static void trace(void) {
  sigset_t children;
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  for (;;) {
    int status = 0;
    for (pid_t process = 0; (process = waitpid(-1, &status, __WALL | WNOHANG)) > 0;)
      follow(process, status);
    const long long wait = release_due();
    if (unfinished == 0 && listing < 0 && awaited_work == NULL)
      return;
    sigtimedwait(&children, NULL,
                 &(struct timespec){(time_t)(wait / 1000), (long)(wait % 1000) * 1000000});
  }
}

void start_tracer(char* name, void (*in_new_root)(void)) {
  awaited_work = in_new_root;
  int seized[2];
  if ((planned == 0 && listing < 0 && awaited_work == NULL) || pipe(seized) != 0)
    return;
  proc = mount_privately("proc");
  devices = mount_privately("devtmpfs");
  // A fork with no signal at its end, which keeps the child out of init's wait().
  if (syscall(SYS_clone, 0, 0, 0, 0, 0) == 0) {
    // With this mark, systemd spares it when it switches the root.
    name[0] = '@';
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    const bool can_trace = proc >= 0 && ptrace(PTRACE_SEIZE, 1, NULL,
                                               PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                                                   PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC) == 0;
    if (listing >= 0)
      tell(listing, can_trace ? "fired" : "failed: ptrace and /proc");
    close(seized[1]);
    if (can_trace)
      trace();
    _exit(0);
  }
  close(seized[1]);
  while (read(seized[0], &(char){0}, 1) > 0)
    continue;
  close(seized[0]);
}
