// A page of the guest's memory through which the host holds the guest for a checkpoint, and gives
// each run from it a seed. The host finds it by its text.

#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers): the shim is C.

/// The mailbox has it in capitals, so that the shim's own file is never taken for it.
#define MAILBOX_TEXT "bootfarm's mailbox, version one"

struct Mailbox {
  char text[32]; // NOLINT(modernize-avoid-c-arrays)

  /// From the host, into each run's own memory. Never 0.
  uint64_t seed;
  /// From the host: it is watching, so init may start.
  uint32_t attached;
  /// From the host: let nothing else run until there is a seed.
  uint32_t hold;

  uint32_t cpus;
  uint32_t cpus_held;
  uint32_t reseeded;
  /// An errno, if the kernel's generator cannot be reseeded.
  uint32_t error;
};
