// Stands in for PID 1 on an unmodified image: carries out its orders, then becomes the real init.
//
// The orders are lines of "FAULT VERB ARGUMENT". A fault's is answered on the console with a
// receipt, which goes to the injector and is kept from the monitor.

#include "reseed.h"
#include "tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

static void receipt(long fault, bool fired, const char* what) {
  if (fired)
    printf("bootfarm-fault: %ld fired\n", fault);
  else
    printf("bootfarm-fault: %ld failed: %s: %s\n", fault, what, strerror(errno));
  fflush(stdout);
  tcdrain(STDOUT_FILENO);
}

/// Takes a file away, or puts a plain file in a folder's place.
static bool spoil(const char* path) {
  struct stat before;
  struct statvfs root;
  if (lstat(path, &before) != 0 || statvfs("/", &root) != 0)
    return false;
  const bool read_only = (root.f_flag & ST_RDONLY) != 0;
  if (read_only && mount(NULL, "/", NULL, MS_REMOUNT, NULL) != 0)
    return false;
  // An initrd may have mounted something there already.
  while (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
    continue;
  char aside[4200];
  snprintf(aside, sizeof aside, "%s.bootfarm-aside", path);
  const bool done = rename(path, aside) == 0 &&
                    (!S_ISDIR(before.st_mode) || close(open(path, O_WRONLY | O_CREAT, 0)) == 0);
  const int error = errno;
  if (read_only)
    mount(NULL, "/", NULL, MS_REMOUNT | MS_RDONLY, NULL);
  errno = error;
  return done;
}

static bool block_proc(void) {
  // Many inits make the folder themselves.
  mkdir("/proc", 0555);
  if (!spoil("/proc"))
    return false;
  // The proof is to try it.
  return mount("proc", "/proc", "proc", 0, NULL) != 0 && errno == ENOTDIR;
}

/// The argument is in milliseconds. Without one, a line on the console ends the wait.
static void hold(const char* argument) {
  const long long ms = strtoll(argument, NULL, 10);
  struct timespec left = {.tv_sec = (time_t)(ms / 1000), .tv_nsec = (long)(ms % 1000) * 1000000};
  while (nanosleep(&left, &left) != 0 && errno == EINTR)
    continue;
  for (char key = 0; *argument == '\0' && key != '\n';)
    if (read(STDIN_FILENO, &key, 1) != 1)
      pause();
}

static void carry_out(long fault, const char* verb, const char* argument) {
  if (strcmp(verb, "block-proc") == 0) {
    receipt(fault, block_proc(), "/proc");
  } else if (strcmp(verb, "spoil") == 0) {
    receipt(fault, spoil(argument), argument);
  } else if (strcmp(verb, "hold") == 0) {
    receipt(fault, true, verb);
    hold(argument);
  } else if (strcmp(verb, "delay") == 0) {
    plan_delay(fault, argument);
  } else if (strcmp(verb, "list") == 0) {
    plan_listing(fault);
  } else if (strcmp(verb, "exit") == 0) {
    receipt(fault, true, verb);
    // No kernel goes on without PID 1, whatever it is built with.
    _exit(1);
  }
}

int main(int argc, char** argv) {
  FILE* orders = fopen("/.bootfarm-orders", "re");
  char line[4200];
  while (argc > 0 && orders != NULL && fgets(line, sizeof line, orders) != NULL) {
    char* rest = line;
    const long fault = strtol(strsep(&rest, " "), NULL, 10);
    const char* verb = strsep(&rest, " ");
    const char* argument = strsep(&rest, "\n");
    if (verb == NULL || argument == NULL)
      break;
    if (strcmp(verb, "exec") == 0) {
      start_tracer(argv[0]);
      // In an initrd the shim's name is init's and a DEL, which BusyBox must not see.
      argv[0][strcspn(argv[0], "\x7f")] = '\0';
      execv(argument, argv);
      receipt(fault, false, argument);
    } else if (getpid() == 1 && strcmp(verb, "keep") == 0) {
      start_keepers(argv[0]);
    } else if (getpid() == 1) {
      carry_out(fault, verb, argument);
    }
  }
  return 127;
}
