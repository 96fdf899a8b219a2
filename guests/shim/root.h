// What the shim does to the root file system.

#pragma once

#include <stdbool.h>

/// Takes a file away, or makes a folder useless. On failure `errno` says why.
bool spoil(const char* path);

/// Mounts the root and moves there, as the kernel would have without an initrd. `order` is
/// "INIT DEVICE ro|rw TYPES FLAGS", with a dash for either of the last two.
bool mount_root(const char* order);

/// Whether this is an initramfs that hands over to another root, as far as it shows that.
bool will_switch_root(void);
