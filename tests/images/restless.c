// Preloaded into QEMU, to do often what a crowded host does now and then: it wakes the main thread
// for nothing, and holds a CPU's thread up as that leaves the guest's code.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those are reserved names.

int ppoll(struct pollfd* files, nfds_t count, const struct timespec* wait, const sigset_t* mask) {
  static const struct timespec moment = {.tv_nsec = 20000};
  __typeof__(&ppoll) real = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "ppoll");
  return real(files, count, gettid() == getpid() ? &moment : wait, mask);
}

void jump(sigjmp_buf place, int value) __asm__("__longjmp_chk");

void jump(sigjmp_buf place, int value) {
  void (*real)(sigjmp_buf, int) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "siglongjmp");
  if (gettid() != getpid())
    usleep(100);
  real(place, value);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
