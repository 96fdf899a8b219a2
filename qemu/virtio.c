// SPDX-License-Identifier: GPL-2.0-or-later
//
// Puts virtio disks and network cards on the guest's clock. A guest tells such a device of a
// request through an eventfd, and QEMU's main thread would serve it whenever the host gets round to
// it. Here that signal waits for a timer of the guest's, which then serves the request to its end.

#include "clock.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

QEMU void* qemu_get_aio_context(void);
QEMU void* iohandler_get_aio_context(void);
QEMU bool aio_poll(void* context, bool blocking);
QEMU void blk_drain_all(void);

// Those of a fast eMMC, and enough to let two devices change their order.
enum { least_latency = 100 * us, most_latency = 400 * us };

struct queue {
  /// Opaque, and several times as large as QEMU's.
  int64_t timer[32];
  bool has_timer;
  bool is_open;
  bool is_signalled;
  /// It is known by who has served it.
  bool is_disk;
};

/// By descriptor. QEMU makes a device's eventfds when the guest's driver starts it.
static struct queue queues[1024];
enum { most_queues = sizeof queues / sizeof *queues };

/// The thread that does a disk's work. It is the only one in QEMU to wait with a timeout.
static struct {
  pthread_mutex_t* mutex;
  pthread_cond_t* has_work;
  pthread_cond_t is_resting;
  uint64_t rests;
} worker = {.is_resting = PTHREAD_COND_INITIALIZER};

static bool is_started, is_serving, is_draining;
static unsigned short latency_dice[3];
static int64_t added_to_disks;

static bool is_readable(int file) {
  return poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, 0) > 0;
}

static void serve(void* argument) {
  struct queue* queue = argument;
  const int file = (int)(queue - queues);
  if (!queue->is_signalled)
    return;
  queue->is_signalled = false;
  is_serving = true;
  eventfd_write(file, 1);
  // A card listens in this context. A disk does in the other, which looks only if it may block.
  aio_poll(iohandler_get_aio_context(), false);
  queue->is_disk = is_readable(file);
  while (is_readable(file))
    aio_poll(qemu_get_aio_context(), true);
  is_draining = queue->is_disk;
  if (is_draining)
    blk_drain_all();
  is_draining = false;
  // The interrupt takes a few more turns.
  while (aio_poll(qemu_get_aio_context(), false) || aio_poll(iohandler_get_aio_context(), false))
    continue;
  is_serving = false;
}

static struct queue* queue_of(int file) {
  return file >= 0 && file < most_queues && queues[file].is_open ? &queues[file] : NULL;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those are reserved names.

int eventfd(unsigned count, int flags) {
  const int file = (int)syscall(SYS_eventfd2, count, flags);
  if (!is_started || is_serving || file < 0 || file >= most_queues || !qemu_in_vcpu_thread())
    return file;
  struct queue* queue = &queues[file];
  if (!queue->has_timer)
    timer_init_full(queue->timer, NULL, virtual_clock, 1, 0, serve, queue);
  queue->has_timer = queue->is_open = true;
  queue->is_disk = false;
  return file;
}

int close(int file) {
  struct queue* queue = queue_of(file);
  if (queue != NULL)
    queue->is_open = queue->is_signalled = false;
  return (int)syscall(SYS_close, file);
}

ssize_t write(int file, const void* bytes, size_t size) {
  struct queue* queue = queue_of(file);
  // Since QEMU 9 a drain ends by signalling every disk, which the main thread would serve later.
  if (queue != NULL && is_draining && queue->is_disk)
    return (ssize_t)size;
  if (queue == NULL || is_serving || !qemu_in_vcpu_thread())
    return syscall(SYS_write, file, bytes, size);
  if (!queue->is_signalled)
    timer_mod_ns(queue->timer, qemu_clock_get_ns(virtual_clock) + least_latency +
                                   nrand48(latency_dice) % (most_latency - least_latency) +
                                   (queue->is_disk ? added_to_disks : 0));
  queue->is_signalled = true;
  return (ssize_t)size;
}

// A disk's requests go to a worker thread, and end in an order that depends on how far that thread
// has come. So the farm allows one worker, and each request is awaited as it is handed over.

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const struct timespec* end) {
  static __typeof__(&pthread_cond_timedwait) real;
  if (real == NULL)
    *(void**)&real = dlsym(RTLD_NEXT, "pthread_cond_timedwait");
  worker.mutex = mutex;
  worker.has_work = condition;
  ++worker.rests;
  pthread_cond_broadcast(&worker.is_resting);
  return real(condition, mutex, end);
}

int pthread_cond_signal(pthread_cond_t* condition) {
  if (condition != worker.has_work || !is_serving || !qemu_in_vcpu_thread())
    // Any waiter has to put up with being woken for nothing.
    return pthread_cond_broadcast(condition);
  pthread_mutex_lock(worker.mutex);
  pthread_cond_broadcast(condition);
  for (const uint64_t before = worker.rests; worker.rests == before;)
    pthread_cond_wait(&worker.is_resting, worker.mutex);
  return pthread_mutex_unlock(worker.mutex);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

bool can_time_virtio(void) {
  return qemu_in_vcpu_thread && qemu_get_aio_context && iohandler_get_aio_context && aio_poll &&
         blk_drain_all;
}

void start_virtio(uint64_t seed, int64_t disk_delay) {
  seed = ~seed;
  memcpy(latency_dice, &seed, sizeof latency_dice);
  added_to_disks = disk_delay;
  is_started = can_time_virtio();
}
