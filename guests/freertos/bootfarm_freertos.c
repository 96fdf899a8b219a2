// What the hooks call, Steer(), and the task that talks to the monitor.

#include "FreeRTOS.h"
#include "task.h"

// So many tasks can be steered at one time. Any more are only traced.
#ifndef BOOTFARM_STEERED_TASKS
#define BOOTFARM_STEERED_TASKS 16
#endif

// In words, with room for bootfarm_write.
#ifndef BOOTFARM_SERVICE_STACK
#define BOOTFARM_SERVICE_STACK 128
#endif

#ifndef configIDLE_TASK_NAME
#define configIDLE_TASK_NAME "IDLE"
#endif

// The NVIC's registers that enable and disable 32 interrupts each.
#ifndef BOOTFARM_MASK_INTERRUPT
#define BOOTFARM_MASK_INTERRUPT(number, masked) \
  (((volatile uint32_t*)0xe000e100)[((masked) ? 32 : 0) + (number) / 32] = 1UL << (number) % 32)
#endif

struct bootfarm_scheduling bootfarm_scheduling;

// A command may name a task that has been deleted since, so only these are trusted.
static void* steerable[BOOTFARM_STEERED_TASKS];
static TaskHandle_t service;
static bool holds_scheduler;

static void** place_of(uint32_t id) {
  for (size_t i = 0; i < BOOTFARM_STEERED_TASKS; ++i)
    if (BOOTFARM_ID(steerable[i]) == id)
      return &steerable[i];
  return NULL;
}

void bootfarm_task_created(void* task, const char* name, uint32_t priority) {
  // xTaskCreate gives out the handle before this hook.
  if (task == service) {
    bootfarm_scheduling.service = task;
    return;
  }
  void** const place = place_of(0);
  // The kernel cannot do without its idle task.
  if (place != NULL && __builtin_strcmp(name, configIDLE_TASK_NAME) != 0)
    *place = task;
  bootfarm_record_name(0, name);
  bootfarm_record(bootfarm_create, BOOTFARM_ID(task), priority);
}

void bootfarm_task_deleted(void* task) {
  void** const place = place_of(BOOTFARM_ID(task));
  if (place != NULL)
    *place = NULL;
  if (task == bootfarm_scheduling.running)
    bootfarm_scheduling.running = NULL;
  bootfarm_record(bootfarm_destroy, BOOTFARM_ID(task), 0);
}

void bootfarm_task_stopped(void* task) {
  const uint32_t reason = bootfarm_scheduling.reason;
  bootfarm_scheduling.running = NULL;
  bootfarm_record(reason == bootfarm_delay ? bootfarm_delay : bootfarm_block, BOOTFARM_ID(task),
                  reason == bootfarm_delay ? 0 : reason);
}

static bool steer_task(uint32_t command, TaskHandle_t task, uint32_t value) {
  switch (command) {
#if INCLUDE_vTaskSuspend
    case steer_suspend:
      vTaskSuspend(task);
      return true;
    case steer_resume:
      vTaskResume(task);
      return true;
#endif
#if INCLUDE_vTaskPrioritySet
    case steer_set_priority:
      if (value < configMAX_PRIORITIES)
        vTaskPrioritySet(task, value);
      return value < configMAX_PRIORITIES;
#endif
#if INCLUDE_xTaskAbortDelay
    case steer_interrupt:
      return xTaskAbortDelay(task) == pdPASS;
#endif
#if INCLUDE_vTaskDelete
    case steer_delete:
      vTaskDelete(task);
      return true;
#endif
    default:
      (void)task;
      (void)value;
      return false;
  }
}

bool Steer(uint32_t command, uint32_t id, uint32_t value) {
  if (command == steer_suspend_scheduler || command == steer_resume_scheduler) {
    const bool held = holds_scheduler;
    holds_scheduler = command == steer_suspend_scheduler;
    if (holds_scheduler && !held)
      vTaskSuspendAll();
    if (held && !holds_scheduler)
      (void)xTaskResumeAll();
    return true;
  }
  if (command == steer_mask || command == steer_unmask) {
    // The system's own exceptions, SysTick among them, are negative.
    if (id < 480)
      BOOTFARM_MASK_INTERRUPT(id, command == steer_mask);
    return id < 480;
  }
  // No task may be deleted between the look and the call.
  vTaskSuspendAll();
  void** const place = id != 0 ? place_of(id) : NULL;
  const bool done = place != NULL && steer_task(command, *place, value);
  (void)xTaskResumeAll();
  return done;
}

static void serve(void* unused) {
  (void)unused;
  for (;;) {
    bootfarm_poll();
    if (!holds_scheduler)
      vTaskDelay(1);
  }
}

bool bootfarm_service_start(unsigned priority) {
  return xTaskCreate(serve, "bootfarm", BOOTFARM_SERVICE_STACK, NULL, priority, &service) == pdPASS;
}

void bootfarm_sync(void) {
  // An entry with the count of a loss comes only once there is room.
  while (bootfarm_trace.lost != 0)
    vTaskDelay(1);
  for (const uint32_t end = bootfarm_trace.written; (int32_t)(end - bootfarm_trace.sent) > 0;)
    vTaskDelay(1);
}
