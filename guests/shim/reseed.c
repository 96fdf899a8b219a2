#include "reseed.h"

#include "mailbox.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { poll_us = 1000 };

/// Before init, /dev may still be empty.
static int open_generator(void) {
  static const char node[] = "/.bootfarm-random";
  int generator = open("/dev/urandom", O_WRONLY | O_CLOEXEC);
  if (generator < 0 && mknod(node, S_IFCHR | 0600, makedev(1, 9)) == 0) {
    generator = open(node, O_WRONLY | O_CLOEXEC);
    unlink(node);
  }
  return generator;
}

static void reseed(int generator, uint64_t seed) {
  struct {
    int bits;
    int bytes;
    uint64_t words[4];
  } entropy = {0, sizeof entropy.words, {seed, seed, seed, seed}};
  ioctl(generator, RNDADDENTROPY, &entropy);
  if (ioctl(generator, RNDRESEEDCRNG) == 0)
    return;
  // A generator that still waits for entropy takes a seed only with credit.
  entropy.bits = 8 * entropy.bytes;
  ioctl(generator, RNDADDENTROPY, &entropy);
  ioctl(generator, RNDRESEEDCRNG);
}

static void keep(volatile struct Mailbox* mailbox, int generator, int cpu) {
  cpu_set_t own;
  CPU_ZERO(&own);
  CPU_SET(cpu, &own);
  sched_setaffinity(0, sizeof own, &own);
  const struct sched_param highest = {sched_get_priority_max(SCHED_FIFO)};
  if (sched_setscheduler(0, SCHED_FIFO, &highest) != 0)
    mailbox->error = (uint32_t)errno;
  setsid();
  for (int stream = 0; stream <= STDERR_FILENO; ++stream)
    close(stream);
  while (!mailbox->hold)
    usleep(poll_us);
  if (__atomic_add_fetch(&mailbox->cpus_held, 1, __ATOMIC_SEQ_CST) == 1) {
    while (mailbox->seed == 0)
      continue;
    reseed(generator, mailbox->seed);
    mailbox->reseeded = 1;
  }
  while (!mailbox->reseeded)
    continue;
  // Its end would be a child that init never started.
  while (true)
    pause();
}

void start_keepers(char* name) {
  volatile struct Mailbox* mailbox = mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE,
                                          MAP_SHARED | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
  if (mailbox == MAP_FAILED)
    return;
  const int generator = open_generator();
  if (generator < 0 || (ioctl(generator, RNDRESEEDCRNG) != 0 && errno != ENODATA))
    mailbox->error = (uint32_t)errno;
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  mailbox->cpus = (uint32_t)CPU_COUNT(&cpus);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    // A fork with no signal at its end, which keeps the child out of init's wait().
    if (CPU_ISSET(cpu, &cpus) && syscall(SYS_clone, 0, 0, 0, 0, 0) == 0) {
      // systemd spares such a process when it leaves the initrd.
      name[0] = '@';
      keep(mailbox, generator, cpu);
    }
  }
  for (size_t i = 0; i < sizeof MAILBOX_TEXT; ++i)
    mailbox->text[i] = (char)toupper(MAILBOX_TEXT[i]);
  while (!mailbox->attached)
    usleep(poll_us);
}
