// SPDX-License-Identifier: GPL-2.0-or-later
//
// Preloaded into QEMU for target.clock = "guest". It stamps the console with the guest's time,
// holds that time while the farm thinks, types at a guest time, and adds the seed's jitter. It
// calls QEMU's internal functions, so it has QEMU's licence. All of it runs under QEMU's big lock.

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../host/machines/qemu/clock_protocol.h"
#include "clock.h"

QEMU void* qemu_add_vm_change_state_handler(void (*changed)(void*, bool, int), void* argument);
QEMU bool runstate_is_running(void);
QEMU bool runstate_needs_reset(void);
QEMU int qemu_shutdown_requested_get(void);
QEMU void* qemu_chr_find(const char* name);
QEMU int qemu_chr_be_can_write(void* device);
QEMU void qemu_chr_be_write(void* device, const uint8_t* bytes, int count);
QEMU void qemu_chr_be_event(void* device, int event);
QEMU char* qmp_human_monitor_command(const char* line, bool has_cpu, int64_t cpu, void* error);
QEMU int64_t timers_state[];

enum { break_event = 0, break_key = 0x100, after_break = 0x200 };

/// Opaque, and several times as large as QEMU's.
static int64_t report_timer[32], key_timer[32], jitter_timer[32], pace_timer[32];
static int64_t* clock_bias;
static int from_farm = -1, to_farm = -1;
static bool probing, eager, frozen, let_go;
static unsigned short dice[3];
static uint64_t seed_bits;
static int64_t disk_delay;
/// The last moment at which the guest was seen to run.
static int64_t now;
static int64_t report_due;

static char outbox[1 << 16];
static size_t outbox_used;
/// The frame of console output that is still open, by its place in the outbox.
static ssize_t open_frame = -1;
static int64_t opened_at;

static uint16_t keys[1 << 14];
static size_t keys_typed, keys_queued;
enum { most_keys = sizeof keys / sizeof *keys };

/// A guest runs on for a moment of the host's after it asks to be switched off. That is left out.
bool is_timed(void) {
  return clock_bias != NULL && !let_go && runstate_is_running() &&
         qemu_shutdown_requested_get() == 0;
}

static bool is_running(void) {
  if (!is_timed())
    return false;
  now = qemu_clock_get_ns(virtual_clock);
  return true;
}

static void transfer(bool out, void* bytes, size_t size) {
  for (char* at = bytes; size > 0;) {
    const ssize_t count = out ? write(to_farm, at, size) : read(from_farm, at, size);
    if (count == 0)
      _exit(1);
    at += count > 0 ? count : 0;
    size -= count > 0 ? (size_t)count : 0;
  }
}

static void flush(void) {
  transfer(true, outbox, outbox_used);
  outbox_used = 0;
  open_frame = -1;
}

static void put(enum clock_message message, const char* bytes, size_t size) {
  struct clock_frame frame = {now, message, 0};
  if (size > sizeof outbox / 2)
    size = sizeof outbox / 2;
  if (outbox_used + sizeof frame + size > sizeof outbox)
    flush();
  // A line is stamped by its last byte, unless it trickles.
  if (message == clock_output && open_frame >= 0 && now - opened_at < ms) {
    memcpy(&frame, outbox + open_frame, sizeof frame);
    frame.time_ns = now;
  } else {
    open_frame = (ssize_t)outbox_used;
    opened_at = now;
    outbox_used += sizeof frame;
  }
  frame.size += (uint32_t)size;
  memcpy(outbox + open_frame, &frame, sizeof frame);
  memcpy(outbox + outbox_used, bytes, size);
  outbox_used += size;
  if (message != clock_output || memchr(bytes, '\n', size) != NULL)
    open_frame = -1;
}

static void queue_key(unsigned key) {
  if (keys_queued == keys_typed)
    timer_mod_ns(key_timer, now);
  if (keys_queued - keys_typed < most_keys)
    keys[keys_queued++ % most_keys] = (uint16_t)key;
}

/// At about the pace of 115200 baud. The UART holds one break at a time.
static void type_key(void* console) {
  if (!is_running() || keys_typed == keys_queued)
    return;
  int64_t pause = 10 * ms;
  if (qemu_chr_be_can_write(console) > 0) {
    const uint16_t key = keys[keys_typed++ % most_keys];
    const uint8_t byte = (uint8_t)key;
    if (key == break_key)
      qemu_chr_be_event(console, break_event);
    else
      qemu_chr_be_write(console, &byte, 1);
    pause = key < break_key ? 100 * us : 30 * ms;
  }
  if (keys_typed < keys_queued)
    timer_mod_ns(key_timer, now + pause);
}

/// Gives the time of the next report.
static int64_t obey_orders(void) {
  for (;;) {
    struct clock_frame order;
    transfer(false, &order, sizeof order);
    if (order.message == clock_resume)
      return order.time_ns;
    char* text = calloc(order.size + 1, 1);
    transfer(false, text, order.size);
    const bool is_sysrq = order.message == clock_sysrq;
    for (size_t i = 0; i < order.size && (is_sysrq || order.message == clock_keys); ++i) {
      if (is_sysrq)
        queue_key(break_key);
      queue_key((uint8_t)text[i] | (is_sysrq ? after_break : 0));
    }
    if (order.message == clock_monitor) {
      char* answer = qmp_human_monitor_command(text, false, 0, NULL);
      put(clock_answer, answer, strlen(answer));
      free(answer);
    } else if (order.message == clock_freeze) {
      put(clock_frozen, "", 0);
      frozen = true;
    }
    let_go = let_go || order.message == clock_let_go;
    free(text);
  }
}

static void report(void* unused) {
  (void)unused;
  if (!is_running())
    return;
  do {
    put(clock_waiting, "", 0);
    flush();
    const int64_t wake = obey_orders();
    // Once a second at least, as a sign of life.
    report_due = wake < now + second ? wake : now + second;
    report_due = report_due > now ? report_due : now + us;
    now = frozen ? report_due : now;
  } while (frozen && !let_go);
  timer_mod_ns(report_timer, report_due);
}

/// Takes half a percent of the time from the guest, in moments that the seed picks, as a busy
/// memory bus would. Interrupts then land on other instructions.
static void jitter(void* unused) {
  (void)unused;
  if (!is_running())
    return;
  // Ever further apart, so that a long sleep stays cheap.
  const double spacing = (double)(now / 100 > ms ? now / 100 : ms);
  const int64_t taken = (int64_t)(erand48(dice) * spacing / 100);
  *clock_bias += taken;
  timer_mod_ns(jitter_timer, now + taken + 1 + (int64_t)(erand48(dice) * spacing * 2));
}

/// QEMU skips an idle guest's time as soon as the next timer is set. A Cortex-M's SysTick sets its
/// next before it wakes the CPU, which would lose a tick each time. This timer is always nearer.
static void pace(void* unused) {
  (void)unused;
  if (!let_go)
    timer_mod_ns(pace_timer, qemu_clock_get_ns(virtual_clock) + 200 * us);
}

/// The layout is QEMU's secret, so the field is found by its effect. Adding 2 leaves a sequence
/// lock unlocked.
static int64_t* find_clock_bias(void) {
  for (int64_t* field = timers_state; field < timers_state + 8; ++field) {
    const int64_t before = qemu_clock_get_ns(virtual_clock);
    *field += 2;
    const int64_t after = qemu_clock_get_ns(virtual_clock);
    *field -= 2;
    if (after == before + 2)
      return field;
  }
  return NULL;
}

/// The machine halts at each reset, and the farm then starts it again.
static void follow_reset(bool running) {
  static bool has_halted;
  if (!running) {
    has_halted = runstate_needs_reset();
    flush();
  } else if (has_halted) {
    // How far the guest ran on after it asked for the reset was up to the host.
    now += ms;
    *clock_bias += now - qemu_clock_get_ns(virtual_clock);
    keys_typed = keys_queued;
    timer_mod_ns(report_timer, report_due = now);
    timer_mod_ns(jitter_timer, now);
  }
}

static void start(void* unused, bool running, int state) {
  (void)unused;
  (void)state;
  if (clock_bias != NULL && !let_go)
    follow_reset(running);
  if (!running || clock_bias != NULL)
    return;
  clock_bias = find_clock_bias();
  if (probing || clock_bias == NULL)
    _exit(clock_bias == NULL);
  timer_init_full(report_timer, NULL, virtual_clock, 1, 0, report, NULL);
  timer_init_full(key_timer, NULL, virtual_clock, 1, 0, type_key, qemu_chr_find("console"));
  timer_init_full(jitter_timer, NULL, virtual_clock, 1, 0, jitter, NULL);
  timer_mod_ns(report_timer, 0);
  timer_mod_ns(jitter_timer, 0);
  timer_init_full(pace_timer, NULL, virtual_clock, 1, 0, pace, NULL);
  if (getenv("BOOTFARM_CORTEX_M") != NULL)
    timer_mod_ns(pace_timer, 0);
  start_virtio(seed_bits, disk_delay);
}

/// Semihosting opens standard output anew, and so has another descriptor for it.
static bool is_console(int file) {
  struct stat own;
  struct stat output;
  return file == STDOUT_FILENO || (fstat(file, &own) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
                                   own.st_dev == output.st_dev && own.st_ino == output.st_ino);
}

/// QEMU writes its console with this.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those are reserved names.
ssize_t writev(int file, const struct iovec* pieces, int count) {
  if (to_farm < 0 || count < 1 || !is_console(file))
    return syscall(SYS_writev, file, pieces, count);
  const size_t size = pieces->iov_len < 4096 ? pieces->iov_len : 4096;
  if (is_running()) {
    put(clock_output, pieces->iov_base, size);
    const bool urgent = eager && open_frame < 0;
    const int64_t due = urgent ? now : now + 10 * ms;
    if (due < report_due)
      timer_mod_ns(report_timer, report_due = due);
  }
  return (ssize_t)size;
}

__attribute__((constructor)) static void load(void) {
  const char* mode = getenv("BOOTFARM_CLOCK");
  const char* seed = getenv("BOOTFARM_SEED");
  if (mode == NULL ||
      !(qemu_clock_get_ns && timer_init_full && timer_mod_ns && qemu_add_vm_change_state_handler &&
        runstate_is_running && runstate_needs_reset && qemu_shutdown_requested_get &&
        qemu_chr_find && qemu_chr_be_can_write && qemu_chr_be_write && qemu_chr_be_event &&
        qmp_human_monitor_command && timers_state))
    return;
  probing = strcmp(mode, "probe") == 0;
  eager = strcmp(mode, "eager") == 0;
  qemu_add_vm_change_state_handler(start, NULL);
  if (probing || seed == NULL) {
    puts(can_time_virtio() ? "bootfarm-clock: linked, with virtio" : "bootfarm-clock: linked");
    return;
  }
  seed_bits = strtoull(seed, NULL, 10);
  memcpy(dice, &seed_bits, sizeof dice);
  const char* delay = getenv("BOOTFARM_DISK_DELAY_NS");
  disk_delay = delay != NULL ? strtoll(delay, NULL, 10) : 0;
  // QEMU is left with an input that never speaks, and an output that nobody reads.
  int silent[2];
  from_farm = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 10);
  to_farm = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 10);
  if (pipe2(silent, O_CLOEXEC) != 0 || dup2(silent[0], STDIN_FILENO) < 0 ||
      dup2(memfd_create("unread", MFD_CLOEXEC), STDOUT_FILENO) < 0)
    _exit(1);
}

__attribute__((destructor)) static void unload(void) {
  if (to_farm < 0 || let_go)
    return;
  put(clock_ended, "", 0);
  flush();
}
