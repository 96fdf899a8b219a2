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

/// It is known by the first wait of the thread that all CPUs share.
static pthread_mutex_t* _Atomic big_lock;
/// That thread cannot go on until the big lock is free.
static atomic_bool is_held_up;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those are reserved names.

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  static __typeof__(&pthread_cond_wait) real;
  if (real == NULL)
    *(void**)&real = dlsym(RTLD_NEXT, "pthread_cond_wait");
  if (qemu_in_vcpu_thread == NULL || !qemu_in_vcpu_thread())
    return real(condition, mutex);
  if (big_lock == NULL)
    big_lock = mutex;
  is_held_up = mutex == big_lock;
  const int result = real(condition, mutex);
  is_held_up = false;
  return result;
}

int pthread_mutex_lock(pthread_mutex_t* mutex) {
  static __typeof__(&pthread_mutex_lock) real;
  if (real == NULL)
    *(void**)&real = dlsym(RTLD_NEXT, "pthread_mutex_lock");
  if (mutex != big_lock || !qemu_in_vcpu_thread())
    return real(mutex);
  is_held_up = true;
  const int result = real(mutex);
  is_held_up = false;
  return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/// The main thread calls this under the big lock, just before it would skip. The CPUs want that
/// lock by the next jitter at the latest. A kick would be quicker, but would end a CPU's turn.
void g_main_context_release(void* context) {
  static void (*real)(void*);
  if (real == NULL)
    *(void**)&real = dlsym(RTLD_NEXT, "g_main_context_release");
  real(context);
  while (big_lock != NULL && !is_held_up && is_timed() && gettid() == getpid())
    usleep(20);
}
