#include "checks.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static bool yields(int fd, const char* text) {
  char buffer[32];
  const size_t size = strlen(text);
  const bool same = read(fd, buffer, size) == (ssize_t)size && memcmp(buffer, text, size) == 0;
  close(fd);
  return same;
}

static bool takes(int fd, const char* text) {
  const bool whole = write(fd, text, strlen(text)) == (ssize_t)strlen(text);
  return close(fd) == 0 && whole;
}

static bool exits_with(pid_t child, int code) {
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) &&
         WEXITSTATUS(status) == code;
}

bool check_proc(void) {
  return mount("proc", "/proc", "proc", 0, NULL) == 0 &&
         yields(open("/proc/self/stat", O_RDONLY), "1 (");
}

bool check_sys(void) {
  return mount("sysfs", "/sys", "sysfs", 0, NULL) == 0 &&
         yields(open("/sys/devices/system/cpu/online", O_RDONLY), "0");
}

bool check_tmpfs(void) {
  return mount("tmpfs", "/tmp", "tmpfs", 0, NULL) == 0 &&
         takes(open("/tmp/probe", O_WRONLY | O_CREAT, 0600), "stored") &&
         yields(open("/tmp/probe", O_RDONLY), "stored");
}

bool check_fork(void) {
  const pid_t child = fork();
  if (child == 0)
    _exit(42);
  return exits_with(child, 42);
}

bool check_exec(void) {
  const pid_t child = fork();
  if (child == 0) {
    execl("/bin/true", "true", NULL);
    _exit(127);
  }
  return exits_with(child, 0);
}

bool check_pipe(void) {
  int ends[2];
  if (pipe(ends) != 0)
    return false;
  const pid_t child = fork();
  if (child == 0)
    _exit(takes(ends[1], "through the pipe") ? 0 : 1);
  close(ends[1]);
  return yields(ends[0], "through the pipe") && exits_with(child, 0);
}

static volatile sig_atomic_t caught;

static void catch_signal(int number) {
  caught = number;
}

bool check_signal(void) {
  const struct sigaction action = {.sa_handler = catch_signal};
  return sigaction(SIGUSR1, &action, NULL) == 0 && kill(getpid(), SIGUSR1) == 0 &&
         caught == SIGUSR1;
}

static long long monotonic_ns(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

// Only "not early" is checked: lateness would measure the host's load.
bool check_timer(void) {
  enum { delay_ns = 2000000 };
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigprocmask(SIG_BLOCK, &alarm, NULL);
  timer_t timer = NULL;
  const struct itimerspec once = {.it_value = {.tv_nsec = delay_ns}};
  const long long start_ns = monotonic_ns();
  return timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0 &&
         timer_settime(timer, 0, &once, NULL) == 0 && sigwaitinfo(&alarm, NULL) == SIGALRM &&
         monotonic_ns() - start_ns >= delay_ns;
}
