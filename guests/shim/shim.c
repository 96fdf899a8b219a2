// Stands in for PID 1 on an unmodified image: carries out its orders, then becomes the real init.
//
// The orders are lines of "FAULT VERB ARGUMENT". A fault's is answered on the console with a
// receipt, which goes to the injector and is kept from the monitor.

#include "reseed.h"
#include "root.h"
#include "tracer.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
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

static bool block_proc(void) {
  // Many inits make the folder themselves.
  mkdir("/proc", 0555);
  if (!spoil("/proc"))
    return false;
  // The proof is to try it.
  return mount("proc", "/proc", "proc", 0, NULL) != 0 && (errno == ENOTDIR || errno == ENOENT);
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

/// The faults that harm the root. They wait for the real one, if an initramfs comes first.
static struct {
  long fault;
  char path[1024];
} harms[16];
static size_t harms_planned;
static bool awaits_root;
/// The kernel has one built in, which mounts the root by itself.
static bool has_own_initramfs;

static void do_harm(void) {
  for (size_t i = 0; i < harms_planned; ++i)
    if (*harms[i].path == '\0')
      receipt(harms[i].fault, block_proc(), "/proc");
    else
      receipt(harms[i].fault, spoil(harms[i].path), harms[i].path);
  harms_planned = 0;
}

static void carry_out(long fault, const char* verb, const char* argument) {
  if (strcmp(verb, "block-proc") == 0 || strcmp(verb, "spoil") == 0) {
    harms[harms_planned].fault = fault;
    snprintf(harms[harms_planned++].path, sizeof harms->path, "%s", argument);
    if (!awaits_root)
      do_harm();
  } else if (strcmp(verb, "initrd") == 0) {
    awaits_root = *argument != '\0' || will_switch_root();
  } else if (strcmp(verb, "mount-root") == 0) {
    awaits_root = has_own_initramfs = access("/init", X_OK) == 0;
    if (!has_own_initramfs && !mount_root(argument))
      perror("bootfarm: the shim cannot mount the root");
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
      argument = has_own_initramfs ? "/init" : argument;
      if (getpid() == 1)
        start_tracer(argv[0], harms_planned > 0 ? do_harm : NULL);
      // In an initrd the shim's name is init's and a DEL, which BusyBox must not see.
      argv[0][strcspn(argv[0], "\x7f")] = '\0';
      argv[0] = strcmp(argv[0], "/") == 0 ? (char*)argument : argv[0];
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
