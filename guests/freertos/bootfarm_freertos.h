// FreeRTOS's trace hooks, for one core. Include it at the end of FreeRTOSConfig.h. The macros are
// expanded inside the kernel's own files, which is how they can read its private structures.

#pragma once

#ifndef __ASSEMBLER__

#include "bootfarm_trace.h"

#ifdef __cplusplus
extern "C" {
#endif

// Starts the task that sends the trace and takes commands. The trace does not show it. Without it,
// the buffer fills once, to be dumped later.
bool bootfarm_service_start(unsigned priority);
// Waits until all that has been recorded is sent. Call it before the last stage's marker.
void bootfarm_sync(void);

struct bootfarm_scheduling {
  void* service;
  // As the trace has it, so never the service.
  void* running;
  // Why the current task is about to stop: bootfarm_delay, a queue, or 0.
  uint32_t reason;
};

extern struct bootfarm_scheduling bootfarm_scheduling;

void bootfarm_task_created(void* task, const char* name, uint32_t priority);
void bootfarm_task_deleted(void* task);
void bootfarm_task_stopped(void* task);

#ifdef __cplusplus
}
#endif

#if configNUMBER_OF_CORES > 1
#error "bootfarm's hooks follow one core"
#endif

#define BOOTFARM_ID(object) ((uint32_t)(uintptr_t)(object))
#define BOOTFARM_RECORD_IF(condition, kind, object, value)           \
  do {                                                               \
    if (condition)                                                   \
      bootfarm_record(kind, BOOTFARM_ID(object), (uint32_t)(value)); \
  } while (0)
#define BOOTFARM_OF_TASK(kind, task, value) \
  BOOTFARM_RECORD_IF((void*)(task) != bootfarm_scheduling.service, kind, task, value)

// Keeps the counter's overflows countable through a long silence.
#define traceTASK_INCREMENT_TICK(tick) bootfarm_beat(1UL << 30)

#if BOOTFARM_TASKS
#define traceTASK_CREATE(task) bootfarm_task_created(task, (task)->pcTaskName, (task)->uxPriority)
#define traceTASK_DELETE(task) bootfarm_task_deleted(task)
#endif

#if BOOTFARM_SCHEDULING
// A wait may be over before the task has been switched out.
#define traceMOVED_TASK_TO_READY_STATE(task)                               \
  do {                                                                     \
    if ((task) == bootfarm_scheduling.running && (task) == pxCurrentTCB && \
        bootfarm_scheduling.reason != 0)                                   \
      bootfarm_task_stopped(task);                                         \
    BOOTFARM_OF_TASK(bootfarm_ready, task, 0);                             \
  } while (0)
#define traceTASK_SWITCHED_IN()                                                                  \
  do {                                                                                           \
    if (pxCurrentTCB != bootfarm_scheduling.running &&                                           \
        pxCurrentTCB != bootfarm_scheduling.service)                                             \
      bootfarm_record(bootfarm_run, BOOTFARM_ID(bootfarm_scheduling.running = pxCurrentTCB), 0); \
  } while (0)
// The ready list tells whether a task has stopped. The hooks for blocking miss some ways to do so.
#define traceTASK_SWITCHED_OUT()                                               \
  do {                                                                         \
    if (pxCurrentTCB == bootfarm_scheduling.running &&                         \
        !listIS_CONTAINED_WITHIN(&pxReadyTasksLists[pxCurrentTCB->uxPriority], \
                                 &pxCurrentTCB->xStateListItem))               \
      bootfarm_task_stopped(pxCurrentTCB);                                     \
    bootfarm_scheduling.reason = 0;                                            \
  } while (0)
#define traceTASK_SUSPEND(task)                                       \
  do {                                                                \
    BOOTFARM_OF_TASK(bootfarm_suspend, task, (task) == pxCurrentTCB); \
    if ((task) == bootfarm_scheduling.running)                        \
      bootfarm_scheduling.running = NULL;                             \
  } while (0)
#define traceTASK_DELAY() (bootfarm_scheduling.reason = bootfarm_delay)
#define traceTASK_DELAY_UNTIL(tick) traceTASK_DELAY()
#define traceBLOCKING_ON_QUEUE_RECEIVE(queue) (bootfarm_scheduling.reason = BOOTFARM_ID(queue))
#define traceBLOCKING_ON_QUEUE_PEEK traceBLOCKING_ON_QUEUE_RECEIVE
#define traceBLOCKING_ON_QUEUE_SEND traceBLOCKING_ON_QUEUE_RECEIVE
#endif

#if BOOTFARM_PRIORITIES
#if configUSE_MUTEXES
// It is called before the change, which leaves a higher inherited priority as it is.
#define traceTASK_PRIORITY_SET(task, priority)                                           \
  do {                                                                                   \
    if ((task)->uxBasePriority == (task)->uxPriority || (priority) > (task)->uxPriority) \
      BOOTFARM_OF_TASK(bootfarm_priority, task, priority);                               \
  } while (0)
#else
#define traceTASK_PRIORITY_SET traceTASK_PRIORITY_INHERIT
#endif
#define traceTASK_PRIORITY_INHERIT(task, priority) \
  BOOTFARM_OF_TASK(bootfarm_priority, task, priority)
#define traceTASK_PRIORITY_DISINHERIT traceTASK_PRIORITY_INHERIT
#endif

#if BOOTFARM_INTERRUPTS
// As CMSIS numbers it, so SysTick is -1.
#ifndef BOOTFARM_INTERRUPT_NUMBER
#define BOOTFARM_INTERRUPT_NUMBER() ((*(volatile uint32_t*)0xe000ed04 & 0x1ff) - 16)
#endif
#define traceISR_ENTER() bootfarm_record(bootfarm_enter, BOOTFARM_INTERRUPT_NUMBER(), 0)
#define traceISR_EXIT() bootfarm_record(bootfarm_leave, BOOTFARM_INTERRUPT_NUMBER(), 0)
#define traceISR_EXIT_TO_SCHEDULER traceISR_EXIT
#endif

#if BOOTFARM_QUEUES || BOOTFARM_MUTEXES
#define BOOTFARM_WANTS(is_mutex) ((is_mutex) ? BOOTFARM_MUTEXES : BOOTFARM_QUEUES)
#define BOOTFARM_OF_QUEUE(kind, queue, value) \
  BOOTFARM_RECORD_IF(BOOTFARM_WANTS((queue)->pcHead == NULL), kind, queue, value)
#define traceQUEUE_CREATE(queue)                                               \
  BOOTFARM_RECORD_IF(BOOTFARM_QUEUES&& ucQueueType != queueQUEUE_TYPE_MUTEX && \
                         ucQueueType != queueQUEUE_TYPE_RECURSIVE_MUTEX,       \
                     bootfarm_queue, queue, 0)
#define traceCREATE_MUTEX(queue) BOOTFARM_OF_QUEUE(bootfarm_mutex, queue, 0)
#define traceCREATE_COUNTING_SEMAPHORE() BOOTFARM_OF_QUEUE(bootfarm_level, xHandle, uxInitialCount)
#define traceQUEUE_DELETE(queue) BOOTFARM_OF_QUEUE(bootfarm_destroy, queue, 0)
#define traceQUEUE_REGISTRY_ADD(queue, name)          \
  do {                                                \
    if (BOOTFARM_WANTS((queue)->pcHead == NULL))      \
      bootfarm_record_name(BOOTFARM_ID(queue), name); \
  } while (0)
// These are called before the count changes. An overwrite leaves it as it is.
#define traceQUEUE_SEND(queue)            \
  BOOTFARM_OF_QUEUE(bootfarm_send, queue, \
                    (queue)->uxMessagesWaiting + ((queue)->uxMessagesWaiting < (queue)->uxLength))
#define traceQUEUE_SEND_FROM_ISR traceQUEUE_SEND
#define traceQUEUE_RECEIVE(queue) \
  BOOTFARM_OF_QUEUE(bootfarm_receive, queue, (queue)->uxMessagesWaiting - 1)
#define traceQUEUE_RECEIVE_FROM_ISR(queue) \
  BOOTFARM_OF_QUEUE(bootfarm_receive_in_interrupt, queue, (queue)->uxMessagesWaiting - 1)
#define traceQUEUE_SEND_FAILED(queue) BOOTFARM_OF_QUEUE(bootfarm_overflow, queue, 0)
#define traceQUEUE_SEND_FROM_ISR_FAILED traceQUEUE_SEND_FAILED
#endif

#if BOOTFARM_HEAP
#define traceMALLOC(address, size) \
  bootfarm_record(bootfarm_allocate, BOOTFARM_ID(address), (uint32_t)(size))
#define traceFREE(address, size) \
  bootfarm_record(bootfarm_free, BOOTFARM_ID(address), (uint32_t)(size))
#endif

#endif
