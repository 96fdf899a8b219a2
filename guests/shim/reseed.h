#pragma once

/// Leaves a keeper on each CPU, and returns once the host has found their mailbox. When the host
/// asks, they take every CPU from the guest's programs. They give it back only after the kernel's
/// generator has a new seed, so no program of a restored guest ever reads the checkpoint's numbers.
void start_keepers(char* name);
