// Firmware for mps2-an385 with no kernel. It marks a step whenever the last has been answered, and
// prints what Steer() asks of the kernel.

#include "FreeRTOS.h"
#include "task.h"

// From FNV-1a, as `bootfarm monitor --header` numbers it.
#define BOOTFARM_MARK_step 0xc7441a0fU

// NOLINTNEXTLINE(performance-no-int-to-ptr): the board's registers.
#define REGISTER(address) (*(volatile uint32_t*)(address))

enum { timer = 0x40000000, uart = 0x40004000, last_step = 11 };

static char worker[] = "worker", idle[] = "IDLE";
static int scheduler_holds;

uint32_t bootfarm_counter(void) {
  return ~REGISTER(timer + 4);
}

void bootfarm_write(const char* bytes, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    while ((REGISTER(uart + 4) & 1) != 0)
      continue;
    REGISTER(uart) = (unsigned char)bytes[i];
  }
}

int strcmp(const char* left, const char* right) {
  for (; *left != '\0' && *left == *right; ++left)
    ++right;
  return *left - *right;
}

static void say(const char* text) {
  for (; *text != '\0'; ++text)
    bootfarm_write(text, 1);
}

static long called(const char* function, const char* task) {
  say(function);
  say(task);
  say("\n");
  return pdPASS;
}

void vTaskSuspend(TaskHandle_t task) {
  called("board: suspend ", task);
}
void vTaskResume(TaskHandle_t task) {
  called("board: resume ", task);
}
long xTaskAbortDelay(TaskHandle_t task) {
  return called("board: abort delay ", task);
}
void vTaskSuspendAll(void) {
  ++scheduler_holds;
}
long xTaskResumeAll(void) {
  return --scheduler_holds;
}

void vTaskPrioritySet(TaskHandle_t task, unsigned priority) {
  called(priority == 5 ? "board: priority 5 " : "board: another priority ", task);
}

void vTaskDelete(TaskHandle_t task) {
  called("board: delete ", task);
  bootfarm_task_deleted(task);
}

static volatile unsigned lines_received;

static void on_uart(void) {
  REGISTER(uart + 12) = 2;
  while ((REGISTER(uart + 4) & 2) != 0) {
    const char byte = (char)REGISTER(uart);
    bootfarm_take_byte(byte);
    lines_received += byte == '\n';
  }
}

static void on_reset(void) {
  REGISTER(uart + 16) = 16;
  REGISTER(uart + 8) = 0xb;
  // QEMU 7.2 looks for input again only after a read, or at a timer, and this board has none.
  (void)REGISTER(uart);
  REGISTER(timer + 8) = UINT32_MAX;
  REGISTER(timer) = 1;
  REGISTER(0xe000e100) = 1 | 1 << 9;
  say("board: started\n");
  bootfarm_trace_start(25000000);
  bootfarm_task_created(worker, worker, 1);
  bootfarm_task_created(idle, idle, 0);
  for (unsigned step = 1; step < last_step; ++step) {
    bootfarm_mark(step, step);
    while (lines_received < step)
      bootfarm_poll();
    bootfarm_poll();
    if (scheduler_holds != 0)
      say("board: scheduler held\n");
    if ((REGISTER(0xe000e100) & 1 << 9) == 0)
      say("board: interrupt masked\n");
  }
  say("board: steered\n");
  for (int i = 0; i < BOOTFARM_ENTRIES + 10; ++i)
    bootfarm_mark(step, last_step);
  bootfarm_poll();
  bootfarm_poll();
  say("board: flooded\n");
  for (;;)
    __asm volatile("wfi");
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): the first entry is the stack.
__attribute__((section(".vectors"))) void (*const vectors[])(void) = {(void (*)(void))0x20100000,
                                                                      on_reset, [16] = on_uart};
