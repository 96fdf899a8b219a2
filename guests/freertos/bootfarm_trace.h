// A trace buffer for bootfarm's monitors, and the lines that carry it. It needs no kernel and no
// C library. docs/freertos.md says how to add it to firmware.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// From `bootfarm monitor --header`. Without it, every hook is on.
#if __has_include("bootfarm_hooks.h")
#include "bootfarm_hooks.h"
#else
#define BOOTFARM_TASKS 1
#define BOOTFARM_SCHEDULING 1
#define BOOTFARM_PRIORITIES 1
#define BOOTFARM_INTERRUPTS 1
#define BOOTFARM_QUEUES 1
#define BOOTFARM_MUTEXES 1
#define BOOTFARM_HEAP 1
#endif

// A power of two. An entry takes 16 bytes.
#ifndef BOOTFARM_ENTRIES
#define BOOTFARM_ENTRIES 128
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum bootfarm_kind {
  bootfarm_start,
  bootfarm_time,
  bootfarm_lost,
  bootfarm_name,
  bootfarm_create,
  bootfarm_priority,
  bootfarm_destroy,
  bootfarm_ready,
  bootfarm_run,
  bootfarm_block,
  bootfarm_delay,
  bootfarm_suspend,
  bootfarm_enter,
  bootfarm_leave,
  bootfarm_queue,
  bootfarm_mutex,
  bootfarm_send,
  bootfarm_receive,
  bootfarm_receive_in_interrupt,
  bootfarm_level,
  bootfarm_overflow,
  bootfarm_allocate,
  bootfarm_free,
  bootfarm_marked,
  bootfarm_acknowledge,
};

enum bootfarm_command {
  steer_suspend_scheduler,
  steer_resume_scheduler,
  steer_suspend,
  steer_resume,
  steer_mask,
  steer_unmask,
  steer_set_priority,
  steer_interrupt,
  steer_delete,
};

struct bootfarm_entry {
  uint32_t counter, kind, id, value;
};

// A memory dump that holds this is a trace.
struct bootfarm_trace {
  char magic[16];
  uint32_t size;
  volatile uint32_t written, sent;
  // Events that found the buffer full, and that no entry tells of yet.
  uint32_t lost;
  uint32_t size_complement;
  volatile uint32_t last_counter;
  volatile struct bootfarm_entry entries[BOOTFARM_ENTRIES];
};

extern struct bootfarm_trace bootfarm_trace;

// The firmware provides these two. The counter counts up through all 32 bits, and is read with
// interrupts off.
uint32_t bootfarm_counter(void);
void bootfarm_write(const char* bytes, size_t size);
// These too, on anything but a Cortex-M: shut out all that records, and let it in again.
uint32_t bootfarm_lock(void);
void bootfarm_unlock(uint32_t state);

// Before the first task, queue or allocation.
void bootfarm_trace_start(uint32_t counter_hz);

// Safe in any interrupt but NMI. It never waits: an event that does not fit is counted.
void bootfarm_record(uint32_t kind, uint32_t id, uint32_t value);
// A task's name is given with id 0, just before its creation, and with nothing in between.
void bootfarm_record_name(uint32_t id, const char* name);
// The firmware's own event, as in bootfarm_mark(sample_read, 42).
#define bootfarm_mark(name, value) \
  bootfarm_record(bootfarm_marked, BOOTFARM_MARK_##name, (uint32_t)(value))
// Records the time, if nothing has been recorded for this many counts.
void bootfarm_beat(uint32_t counts);

// For the serial port's receive interrupt.
void bootfarm_take_byte(char byte);
// Carries out the commands that have come, and sends what is in the buffer. For one task only.
void bootfarm_poll(void);
// Carries out one command, and says whether it could.
bool Steer(uint32_t command, uint32_t id, uint32_t value);

#ifdef __cplusplus
}
#endif
