#include "workload.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "../freertos/bootfarm_trace.h"

// The processes share their memory, and so the buffer. The kernel has no hooks here, so each tells
// of itself: it has been switched in when it finds that another ran last.
struct task {
  const char* name;
  int (*body)(void*);
  volatile int priority;
  volatile pid_t pid;
  volatile bool is_done, is_suspended;
  char stack[32768] __attribute__((aligned(16)));
};

enum { service_priority = 98, lock_priority = 99, jobs = 3, slice_us = 200 };

static int run_a(void* self);
static int run_b(void* argument);

static struct task tasks[] = {{.name = "a", .body = run_a, .priority = 3},
                              {.name = "b", .body = run_b, .priority = 2}};
static struct task* const task_a = &tasks[0];
static struct task* volatile running;
static volatile int jobs_begun;
static bool is_faulty, holds_scheduler;
static unsigned lock_depth;

static uint32_t microseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint32_t)(now.tv_sec * 1000000ULL + now.tv_nsec / 1000);
}

uint32_t bootfarm_counter(void) {
  return microseconds(CLOCK_MONOTONIC);
}

void bootfarm_write(const char* bytes, size_t size) {
  TEMP_FAILURE_RETRY(write(STDOUT_FILENO, bytes, size));
}

static void set_priority(pid_t pid, int priority) {
  sched_setscheduler(pid, SCHED_FIFO, &(struct sched_param){priority});
}

static struct task* find_task(pid_t pid) {
  return tasks[0].pid == pid ? &tasks[0] : tasks[1].pid == pid ? &tasks[1] : NULL;
}

// On one CPU, the highest priority shuts out all others, as masking interrupts does.
uint32_t bootfarm_lock(void) {
  set_priority(0, lock_priority);
  return lock_depth++;
}

void bootfarm_unlock(uint32_t state) {
  const struct task* self = find_task(getpid());
  if ((lock_depth = state) == 0)
    set_priority(0, self != NULL ? self->priority : service_priority);
}

static void note_running(struct task* self) {
  if (running == self)
    return;
  const uint32_t state = bootfarm_lock();
  running = self;
  bootfarm_record(bootfarm_run, self->pid, 0);
  bootfarm_unlock(state);
}

static void note_stop(struct task* task, enum bootfarm_kind kind) {
  const uint32_t state = bootfarm_lock();
  running = running == task ? NULL : running;
  task->is_done = kind == bootfarm_destroy;
  bootfarm_record(kind, task->pid, 0);
  bootfarm_unlock(state);
}

static void change_priority(struct task* task, int priority) {
  const uint32_t state = bootfarm_lock();
  bootfarm_record(bootfarm_priority, task->pid, task->priority = priority);
  if (task->pid != getpid())
    set_priority(task->pid, priority);
  bootfarm_unlock(state);
}

// In slices, since a slow host must not stretch one job past another's whole turn.
static void work(struct task* self, int slices) {
  while (slices-- > 0)
    for (const uint32_t start = bootfarm_counter(); bootfarm_counter() - start < slice_us;)
      note_running(self);
}

static void delay(struct task* self, useconds_t time) {
  note_running(self);
  note_stop(self, bootfarm_delay);
  usleep(time);
  bootfarm_record(bootfarm_ready, self->pid, 0);
}

static int run_a(void* self) {
  while (jobs_begun < jobs) {
    work(self, 25);
    if (++jobs_begun == 2 && is_faulty && !tasks[1].is_done)
      change_priority(&tasks[1], 4);
    work(self, 25);
    delay(self, 10000);
  }
  note_stop(self, bootfarm_destroy);
  return 0;
}

// It never waits, so once it is above a, only steering lets a finish in the next seconds.
static int run_b(void* argument) {
  struct task* self = argument;
  for (int turn = 0;
       !task_a->is_done && turn < 25000 && (jobs_begun < jobs || self->priority < task_a->priority);
       ++turn)
    work(self, 1);
  note_stop(self, bootfarm_destroy);
  return 0;
}

static void wake_up(int signal) {
  (void)signal;
}

bool Steer(uint32_t command, uint32_t id, uint32_t value) {
  if (command == steer_suspend_scheduler || command == steer_resume_scheduler) {
    holds_scheduler = command == steer_suspend_scheduler;
    return true;
  }
  struct task* task =
      command == steer_mask || command == steer_unmask ? NULL : find_task((pid_t)id);
  if (task == NULL || task->is_done ||
      (command == steer_set_priority && (value < 1 || value >= service_priority)))
    return false;
  if (command == steer_set_priority)
    change_priority(task, (int)value);
  if (command == steer_suspend || command == steer_delete)
    note_stop(task, command == steer_suspend ? bootfarm_suspend : bootfarm_destroy);
  if (command == steer_resume && task->is_suspended)
    bootfarm_record(bootfarm_ready, id, 0);
  if (command == steer_suspend || command == steer_resume)
    task->is_suspended = command == steer_suspend;
  static const int signals[] = {[steer_suspend] = SIGSTOP,
                                [steer_resume] = SIGCONT,
                                [steer_interrupt] = SIGUSR1,
                                [steer_delete] = SIGKILL};
  return command <= steer_delete && kill(task->pid, signals[command]) == 0;
}

static void serve(void) {
  struct pollfd console = {.fd = STDIN_FILENO, .events = POLLIN};
  char bytes[64];
  // Never waiting is this guest's way to hold the scheduler.
  const ssize_t count =
      poll(&console, 1, holds_scheduler ? 0 : 1) > 0 ? read(STDIN_FILENO, bytes, sizeof bytes) : 0;
  for (ssize_t i = 0; i < count; ++i)
    bootfarm_take_byte(bytes[i]);
  bootfarm_poll();
}

void run_workload(const char* variant) {
  is_faulty = strcmp(variant, "boost") == 0;
  if (!is_faulty && strcmp(variant, "correct") != 0) {
    printf("not ok workload: '%s' is neither correct nor boost\n", variant);
    return;
  }
  struct termios mode;
  tcgetattr(STDIN_FILENO, &mode);
  mode.c_lflag &= ~(tcflag_t)ECHO;
  tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = wake_up}, NULL);
  cpu_set_t first;
  CPU_ZERO(&first);
  CPU_SET(0, &first);
  sched_setaffinity(0, sizeof first, &first);
  // The kernel's worker that passes on console input would starve beneath the tasks.
  for (pid_t pid = 2; pid < 100; ++pid)
    set_priority(pid, service_priority - 1);
  bootfarm_trace_start(1000000);
  for (struct task* task = tasks; task < tasks + 2; ++task) {
    task->pid = clone(task->body, task->stack + sizeof task->stack, CLONE_VM | SIGCHLD, task);
    set_priority(task->pid, task->priority);
    bootfarm_record_name(0, task->name);
    bootfarm_record(bootfarm_create, task->pid, task->priority);
  }
  while (!tasks[0].is_done || !tasks[1].is_done || bootfarm_trace.sent != bootfarm_trace.written ||
         bootfarm_trace.lost != 0)
    serve();
  while (wait(NULL) > 0)
    continue;
}
