// SPDX-License-Identifier: GPL-2.0-or-later
//
// Keeps QEMU from skipping an idle guest's time too soon. Its main thread skips to the next timer
// whenever it finds all CPUs halted. But a CPU halts a moment before it books the instructions that
// it has run, and a skip in that moment is too long by those instructions.

#include "clock.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/// Whether the thread that all CPUs share has been seen.
static atomic_bool has_cpu_thread;
/// The mutex without which that thread cannot go on.
static pthread_mutex_t* _Atomic awaited;

static bool begins_to_await(pthread_mutex_t* mutex) {
  static _Thread_local bool is_cpu_thread;
  is_cpu_thread = is_cpu_thread || (qemu_in_vcpu_thread != NULL && qemu_in_vcpu_thread());
  if (is_cpu_thread) {
    awaited = mutex;
    has_cpu_thread = true;
  }
  return is_cpu_thread;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those are reserved names.

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  static __typeof__(&pthread_cond_wait) real;
  if (real == NULL)
    *(void**)&real = dlsym(RTLD_NEXT, "pthread_cond_wait");
  const bool is_awaited = begins_to_await(mutex);
  const int result = real(condition, mutex);
  if (is_awaited)
    awaited = NULL;
  return result;
}

int pthread_mutex_lock(pthread_mutex_t* mutex) {
  static __typeof__(&pthread_mutex_lock) real;
  if (real == NULL)
    *(void**)&real = dlsym(RTLD_NEXT, "pthread_mutex_lock");
  const bool is_awaited = begins_to_await(mutex);
  const int result = real(mutex);
  if (is_awaited)
    awaited = NULL;
  return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static bool holds_up_cpus(pid_t thread) {
  const pthread_mutex_t* mutex = awaited;
  return mutex != NULL && mutex->__data.__owner == thread;
}

/// The main thread calls this under QEMU's big lock, just before it would skip. The CPUs want that
/// lock by the next jitter at the latest. A kick would be quicker, but would end a CPU's turn.
void g_main_context_release(void* context) {
  static void (*real)(void*);
  if (real == NULL)
    *(void**)&real = dlsym(RTLD_NEXT, "g_main_context_release");
  real(context);
  const pid_t thread = gettid();
  if (thread != getpid())
    return;
  // Some seconds, in case a QEMU's CPUs wait for the main thread in another way.
  enum { most_looks = 100000 };
  for (int look = 0; look < most_looks && has_cpu_thread && is_timed() && !holds_up_cpus(thread);
       ++look)
    usleep(20);
}
