// PID 1 of the reference guests: runs the smoke checks, prints them as TAP, and powers off.

#include "checks.h"
#include "workload.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

static void report(const char* name, bool (*check)(void)) {
  static int number;
  errno = 0;
  const bool passed = check();
  if (!passed && errno != 0)
    printf("# %s: %s\n", name, strerror(errno));
  printf("%s %d %s\n", passed ? "ok" : "not ok", ++number, name);
}

int main(void) {
  // The same file is /bin/true, which the exec check runs.
  if (getpid() != 1)
    return 0;
  setlinebuf(stdout);
  puts("bootfarm-init: started");
  puts("TAP version 13");
  puts("1..8");
  report("proc", check_proc);
  report("sys", check_sys);
  report("tmpfs", check_tmpfs);
  puts("bootfarm-init: mounts done");
  report("fork", check_fork);
  report("exec", check_exec);
  report("pipe", check_pipe);
  report("signal", check_signal);
  report("timer", check_timer);
  puts("bootfarm-init: checks done");
  // From the kernel's command line.
  if (getenv("workload") != NULL)
    run_workload(getenv("workload"));
  // Even after a failed check: judging is the profile's job.
  puts("bootfarm-init: ready");
  tcdrain(STDOUT_FILENO);
  return reboot(RB_POWER_OFF);
}
