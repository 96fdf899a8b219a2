// The file that bootfarm shares with its plugin in qemu/code.c. Behind this header come the watched
// places in order, as 64 bits each, then a byte for each, which turns from '0' to '1' once the
// instruction there has run, then the code as it is, and then the code as it is to be.

#pragma once

#include <stdint.h>

enum { code_page_bytes = 4096, code_firmware_page_bytes = 1024 };

struct code_plan {
  /// The place of the code's first byte: an address in firmware, and else an offset in the file.
  uint64_t base;
  /// In a file, whole pages.
  uint64_t size;
  uint64_t watches;
  uint64_t is_firmware;
};
