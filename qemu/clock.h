// SPDX-License-Identifier: GPL-2.0-or-later
//
// What the parts of the library share.

#pragma once

#include <stdbool.h>
#include <stdint.h>

// Weak, so that the library is inert in a wrapper script, and in a QEMU that hides them.
#define QEMU __attribute__((weak)) extern
QEMU int64_t qemu_clock_get_ns(int clock);
QEMU void timer_init_full(void* timer, void* group, int clock, int scale, int attributes,
                          void (*fire)(void*), void* argument);
QEMU void timer_mod_ns(void* timer, int64_t time);
QEMU bool qemu_in_vcpu_thread(void);

enum { virtual_clock = 1 };
enum { us = 1000, ms = 1000 * us, second = 1000 * ms };

/// Whether QEMU exports what `start_virtio` needs.
bool can_time_virtio(void);

/// From now on, virtio's requests end at a time of the guest's. A disk's take `disk_delay` longer.
void start_virtio(uint64_t seed, int64_t disk_delay);

/// Whether the guest runs, and its time counts.
bool is_timed(void);
