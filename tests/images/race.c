// An init with a real race: a timer's handler and the main loop add to one counter without a lock.
// When an update is lost, it waits for ever. It uses no entropy, so only timing decides.

#include <signal.h>
#include <stdio.h>
#include <sys/reboot.h>
#include <sys/time.h>
#include <unistd.h>

enum { rounds = 40000, work = 60 };

static volatile long done;
static volatile long ticks;

static void count_job(void) {
#ifdef ATOMIC
  __atomic_fetch_add(&done, 1, __ATOMIC_RELAXED);
#else
  done = done + 1;
#endif
}

static void on_tick(int signal) {
  (void)signal;
  ticks = ticks + 1;
  count_job();
}

int main(void) {
  setlinebuf(stdout);
  puts("race: started");
  signal(SIGALRM, on_tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
  for (int round = 0; round < rounds; ++round) {
    for (volatile int i = 0; i < work; ++i) {
    }
    count_job();
  }
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  while (done < rounds + ticks)
    pause();
  puts("race: ready");
  return reboot(RB_POWER_OFF);
}
